"""Reads the manual's pages, and the examples on them."""

import re
from dataclasses import dataclass

from tests.support import CHECKOUT

DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", *sorted(DOCS.rglob("*.md"))]
TASK_PAGES = [page for page in PAGES if page.parent.name in ("build", "run", "moderate")]


@dataclass(frozen=True)
class Example:
    language: str
    mark: str
    """`tested` for one that test_examples.py runs, or `title="FILE"` for one that the browser tests run."""
    code: str

    @property
    def file(self):
        return self.mark.removeprefix("title=").strip('"') if self.mark.startswith("title=") else None

    @property
    def expected(self):
        """The pieces of its output that its comments show, in order."""
        return re.findall(r"# → (.*)", self.code)


def examples_on(page):
    blocks = re.findall(r"^ *```(\w+) ?(.*?)\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [Example(*block) for block in blocks]


def name_of(page):
    return str(page.relative_to(CHECKOUT))
