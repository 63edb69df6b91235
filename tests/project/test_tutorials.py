"""The tutorials, the how-to pages and the README, followed as a reader would follow them.

`make tutorials` runs this so that it rewrites the quoted numbers and the pictures.
"""

import os
import shutil
from pathlib import Path

import pytest
from transcripts import Reader, as_printed, numbers_agree

from mlregret.core.locations import PROJECT

DOCS = PROJECT / "docs"
MIRROR = os.environ.get("MLREGRET_MIRROR")
REWRITES = bool(os.environ.get("MLREGRET_REWRITE_PAGES"))
HOW_TO = [page for page in sorted(DOCS.glob("how-to/*.md")) if b"```console" in page.read_bytes()]
EXAMPLE_FILES = "cooking/prepare.py", "tickets/tickets.csv", "tickets/new.csv"

needs_data = pytest.mark.skipif(not MIRROR, reason="needs MLREGRET_MIRROR, for the real data")


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """A reader in a clone whose examples have not been run."""
    monkeypatch.setenv("MLREGRET_MIRROR", str(Path(MIRROR).resolve()) if MIRROR else "")
    for name in EXAMPLE_FILES:
        copy = tmp_path / "examples" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PROJECT / "examples" / name, copy)
    return Reader(tmp_path)


def follow(page, reader):
    reader.follow(page.read_text(encoding="utf-8"))
    compare(page, reader.outputs)


def compare(page, outputs):
    quoted = page.read_text(encoding="utf-8")
    printed = as_printed(quoted, outputs)
    if REWRITES:
        page.write_text(printed, encoding="utf-8")
        return
    pairs = zip(quoted.split("\n"), printed.split("\n"), strict=True)
    assert [pair for pair in pairs if not numbers_agree(*pair)] == [], "run `make tutorials`"


def take_picture(page_file, name):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page(viewport={"width": 900, "height": 810})
        page.goto(page_file.as_uri())
        page.screenshot(path=DOCS / "images" / name)


@needs_data
def test_reproduce_the_paper(reader):
    for name in ("Snakefile", "config", "profiles", "scripts", "workflow"):
        (reader.folder / name).symlink_to(PROJECT / name)
    # What the checkout has already run need not run again.
    for name in ("data/raw", "results", ".snakemake"):
        if (PROJECT / name).exists():
            shutil.copytree(PROJECT / name, reader.folder / name)
    follow(DOCS / "tutorials/reproduce-the-paper.md", reader)


@needs_data
def test_ship_a_tagger_and_the_readme_which_quotes_it(reader):
    follow(DOCS / "tutorials/ship-a-tagger.md", reader)
    compare(PROJECT / "README.md", reader.outputs)
    if REWRITES:
        take_picture(reader.folder / "mlregret-earlier/report.html", "cooking-report.png")
        take_picture(reader.folder / "mlregret-check/check.html", "cooking-check.png")


@pytest.mark.parametrize("page", HOW_TO, ids=lambda page: page.stem)
def test_how_to(page, reader):
    follow(page, reader)


@pytest.mark.parametrize(
    ("printed", "agrees"),
    [
        ("Joint  0.0137 ± 0.0005 (2.5) on 1,450 rows", True),
        ("Joint  0.0150 ± 0.0003 (1) on 1,500 rows", False),
        ("Joint  0.0135 ± 0.0006 (1) on 1,500 rows", False),
        ("Joint  0.0135 ± 0.0003 (1) on 1,400 rows", False),
    ],
)
def test_quoted_numbers_must_be_near(printed, agrees):
    assert numbers_agree("Joint  0.0135 ± 0.0003 (1) on 1,500 rows", printed) == agrees


@pytest.mark.parametrize(
    "output", ["broken at 0.9\nDone", "Done\nheld at 0.9", "upheld at 0.9\nDone"]
)
def test_quoted_words_must_be_printed_in_order(output):
    page = "```console\n$ check\nheld at 0.9\nDone\n```\n"
    assert "held at 0.85\n" in as_printed(page, {"check\n": "It held at 0.85\nDone\n"})
    with pytest.raises(AssertionError, match="does not print"):
        as_printed(page, {"check\n": output})
