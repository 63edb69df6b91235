import doctest
import re

import pytest

from mlregret.core.locations import PROJECT

MANUAL = [page for page in PROJECT.glob("docs/**/*.md") if page.parent.name != "templates"]
READMES = [PROJECT / "config/README.md", PROJECT / "benchmarks/README.md"]
PAGES = [*PROJECT.glob("*.md"), *MANUAL, *READMES]
# A page with commands is followed from top to bottom, by test_tutorials.py.
WITH_CODE_ALONE = [
    page
    for page in PAGES
    if b"```pycon" in page.read_bytes() and b"```console" not in page.read_bytes()
]


@pytest.mark.parametrize("page", WITH_CODE_ALONE, ids=lambda page: page.name)
def test_the_code_in_the_docs_runs(page, monkeypatch):
    monkeypatch.chdir(PROJECT)
    text = page.read_text(encoding="utf-8").replace("```", "\n")
    outcome = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    )
    assert outcome.attempted and not outcome.failed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link
