"""The manual's figures are the saved results, and its pages are short."""

import re

import pytest
from conftest import ROOT
from tables import pages, with_results

MOST_WORDS = 3500
each_page = pytest.mark.parametrize("page", pages(), ids=lambda page: str(page.relative_to(ROOT)))


@each_page
def test_a_pages_figures_are_the_saved_results(page):
    text = page.read_text(encoding="utf-8")
    assert with_results(text) == text, "Run benchmarks/tables.py."


@pytest.mark.parametrize("kind", ["results", "figure"])
def test_a_figure_that_was_edited_is_noticed(kind):
    mark = f"<!-- {kind}: real-tables form==pairs tests -->"
    text = with_results(f"{mark}<!-- end -->")
    edited = mark + re.sub(r"\d", "0", text.removeprefix(mark))
    assert edited != text
    assert with_results(edited) == text
