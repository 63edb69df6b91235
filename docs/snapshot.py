"""Fills results.md, findings.md and the README's headline from a finished audit."""

import re
import shutil
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from playwright.sync_api import sync_playwright

from mlregret.models.config import load_config
from mlregret.paper.findings import findings
from mlregret.paper.layouts import LOSS_TITLES
from mlregret.paper.wording import claims_sentence, outcome
from mlregret.presentation.rendering import to_markdown
from mlregret.storage.spreadsheets import read_records
from mlregret.workflow.plan import Plan

DOCS = Path("docs")
README = Path("README.md")
RESULTS = Path("results")


def write_pages() -> None:
    plan = Plan(load_config())
    folders = RESULTS, RESULTS / "theory", RESULTS / "audit"
    files = {path.stem: path for folder in folders for path in folder.glob("*.csv")}
    environment = Environment(
        loader=FileSystemLoader(DOCS / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(markdown=to_markdown, four="{:.4f}".format)
    environment.globals.update(
        found=findings(files, plan.titles),
        config=plan.config,
        titles=plan.titles,
        losses=LOSS_TITLES,
        outcome=outcome,
        claims_sentence=claims_sentence,
        table=lambda name: (RESULTS / "tables" / f"{name}.md").read_text(encoding="utf-8"),
        records=lambda name: read_records(RESULTS / name),
    )
    for page in ("results.md", "findings.md"):
        filled = environment.get_template(page).render()
        (DOCS / "explanation" / page).write_text(filled, encoding="utf-8")
    headline = environment.get_template("headline.md").render()
    between_marks = re.compile(r"(?<=<!-- headline -->\n).*(?=<!-- /headline -->)", re.DOTALL)
    text = between_marks.sub(lambda _: headline, README.read_text(encoding="utf-8"))
    README.write_text(text, encoding="utf-8")


def take_pictures() -> None:
    shutil.copy(RESULTS / "figures" / "figure1.png", DOCS / "images")
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page(viewport={"width": 960, "height": 860})
        page.goto((RESULTS / "report.html").absolute().as_uri())
        page.screenshot(path=DOCS / "images" / "report.png")


if __name__ == "__main__":
    write_pages()
    take_pictures()
