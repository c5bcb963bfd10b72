import re
import runpy
import sys

from conftest import ROOT
from typer.testing import CliRunner

from nntests.cli.main import app


def run_example(name, monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    return capsys.readouterr().out


def test_demo_finds_the_real_effects_and_not_the_random_one():
    result = CliRunner().invoke(app, ["demo"], catch_exceptions=False)
    pvalues = [float(p) for p in re.findall(r"p = ([\d.]+):", result.output)]
    assert [p <= 0.05 for p in pvalues] == [True, False, True, True]


def test_digits_differ_and_proteins_are_dependent(real_data, monkeypatch, capsys):
    output = run_example("digits_and_proteins.py", monkeypatch, capsys, real_data)
    pvalues = [float(p) for p in re.findall(r"pvalue=([\d.]+)", output)]
    assert [p <= 0.05 for p in pvalues] == [True, True, False, True]
