"""How Sphinx builds the manual. `make docs` runs it.

The source is the whole repository, since pages link to the config, the examples and the code.
The pages are plain Markdown, so what only Sphinx understands is added to them here.
"""

import re
import sys
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

sys.path.append(str(Path(__file__).parent))

from python_reference import directives

project = "mlregret"
root_doc = "docs/index"
include_patterns = [
    "docs/**",
    "benchmarks/README.md",
    "config/README.md",
    "examples/*/README.md",
    "CONTRIBUTING.md",
]
exclude_patterns = [".*", "build", "data", "results", "examples/*/results", "docs/templates"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_digits = False  # so that two prices make no formula
myst_heading_anchors = 4
smartquotes = False  # which would turn --flag into a dash

default_role = "code"  # docstrings put code in single backticks
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
napoleon_use_param = False
napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries = False

html_theme = "furo"
html_title = "mlregret"
html_extra_path = ["index.html"]
html_math_renderer = "mathml"  # the default fetches MathJax from a CDN
html_copy_source = False
html_show_copyright = False
html_show_sphinx = False


def sidebar(start_page: str) -> str:
    """Return a table of contents for each section of the start page, from the pages it links to."""
    trees = []
    for section in start_page.split("\n## ")[1:]:
        heading = section.partition("\n")[0]
        pages = "\n".join(re.findall(r"\]\(([^)#]+)\.md\)", section))
        trees.append(f"```{{toctree}}\n:caption: {heading}\n:hidden:\n\n{pages}\n```\n")
    return "\n".join(trees)


def without_links_to_folders(page: str, home: Path) -> str:
    """Leave the text of each link to a folder, which the repository can show but a site cannot."""

    def unlinked(link: re.Match) -> str:
        return link["text"] if (home / link["path"]).is_dir() else link[0]

    return re.sub(r"\[(?P<text>[^][]*)\]\((?P<path>[^)#]+)\)", unlinked, page)


def complete_page(app: Sphinx, name: str, source: list[str]) -> None:
    source[0] = without_links_to_folders(source[0], (app.srcdir / name).parent)
    if name == root_doc:
        source[0] += "\n" + sidebar(source[0])
    if name == "docs/reference/python":
        source[0] += "\n" + directives()


def write_formula(page: HTML5Translator, formula: nodes.Element) -> None:
    """Write LaTeX as MathML, which browsers draw by themselves."""
    if isinstance(formula, nodes.math_block):
        mathml = convert(formula.astext(), display="block")
        page.body.append(f'<div style="overflow-x: auto; padding: 0.5em 0">{mathml}</div>')
    else:
        page.body.append(convert(formula.astext()))
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.connect("source-read", complete_page)
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
