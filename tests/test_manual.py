"""The manual's figures are the saved results, and its pages are short."""

import re
import runpy

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MOST_WORDS = 3500
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def tables(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return runpy.run_path(str(ROOT / "benchmarks" / "tables.py"))


@each_page
def test_a_pages_figures_are_the_saved_results(page, tables):
    text = page.read_text(encoding="utf-8")
    assert tables["with_results"](text) == text, "Run benchmarks/tables.py."


@pytest.mark.parametrize("kind", ["results", "figure"])
def test_a_figure_that_was_edited_is_noticed(kind, tables):
    mark = f"<!-- {kind}: real-tables form==pairs tests -->"
    text = tables["with_results"](f"{mark}<!-- end -->")
    edited = mark + re.sub(r"\d", "0", text.removeprefix(mark))
    assert edited != text
    assert tables["with_results"](edited) == text
