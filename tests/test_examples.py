"""The scripts in examples/, at small sizes."""

import re
import runpy
import sys

import pytest
from conftest import ROOT


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    pytest.importorskip("matplotlib").use("Agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, "--quick", *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("name", ["convergence", "rotated_square", "strength_accuracy", "cascade"])
def test_simulations_print_results_and_draw_them(run, name, tmp_path):
    assert re.search(r"\d\.\d\d", run(name))
    assert (tmp_path / "figures" / f"{name}.png").stat().st_size > 10_000


@pytest.mark.parametrize("name", ["digits", "digit_curves", "sachs_strength", "penguins"])
def test_analyses_of_real_data_print_results_and_draw_them(run, name, real_data, tmp_path):
    assert re.search(r"\d\.\d\d", run(name, real_data))
    assert (tmp_path / "figures" / f"{name}.png").stat().st_size > 10_000


def test_digits_differ_and_proteins_are_dependent(run, real_data):
    pvalues = re.findall(r"\(p\s=\s([\d.]+)\)", run("digits_and_proteins", real_data))
    assert [float(p) <= 0.05 for p in pvalues] == [True, True, False, True]


def test_pc_finds_edges_of_the_reference_network(run, real_data):
    pytest.importorskip("causallearn")
    assert re.search(r"nntests +\d+ +[1-9]", run("sachs_pc", real_data))
