"""The manual's figures are the saved results, and its pages are short."""

import re

import pytest
from cases import all_benchmarks
from cases.common import RESULTS
from conftest import ROOT
from tables import MARKED, pages, with_results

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


@each_page
def test_no_table_of_figures_is_typed_by_hand(page):
    """Limits are whole numbers, and the papers' figures stand in sentences."""
    typed = MARKED.sub("", page.read_text(encoding="utf-8"))
    cells = re.findall(r"(?<=\|) *\**(\d*\.\d+%?|\d+%)\** *(?=\|)", typed)
    assert cells == []


@each_page
def test_no_page_is_long(page):
    assert len(page.read_text(encoding="utf-8").split()) <= MOST_WORDS


def test_every_saved_result_has_a_benchmark_and_a_reader():
    saved = {path.stem for path in RESULTS.glob("*.csv")}
    texts = (page.read_text(encoding="utf-8") for page in pages())
    shown = {mark[3].split()[0] for text in texts for mark in MARKED.finditer(text)}
    assert saved == set(all_benchmarks()) == shown
