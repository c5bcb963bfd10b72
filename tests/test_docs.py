"""The code in the README and the manual runs."""

import ast
import doctest
import re
import sys
import types

import numpy as np
import pytest
from conftest import ROOT
from typer.main import get_command
from typer.testing import CliRunner

import nntests as nt
from nntests.cli.main import app
from nntests.statistics.registry import NAMES

PAGES = {
    path.stem: text
    for path in sorted((ROOT / "docs").rglob("*.md"))
    if "```python" in (text := path.read_text(encoding="utf-8"))
}


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def without_decimals(text):
    """Processors differ in the last digits."""
    return re.sub(r"\d+\.\d+", "#", text)


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_code_runs(page, tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib").use("Agg")
    for module in ("causallearn", "tigramite", "sklearn", "distributed") * (page == "adapters"):
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python", PAGES[page])), {"__name__": "__main__"})
    for line in "".join(blocks("sh", PAGES[page])).splitlines():
        result = CliRunner().invoke(app, line.split()[1:], catch_exceptions=False)
        assert result.exit_code == 3 * ("--fail-above" in line), result.output
        print(result.stdout)
    printed = capsys.readouterr().out
    assert printed
    for shown in blocks("text", PAGES[page]):
        assert without_decimals(shown) in without_decimals(printed)


def test_the_readme_shows_real_output():
    code = "".join(blocks("pycon", (ROOT / "README.md").read_text(encoding="utf-8")))
    example = doctest.DocTestParser().get_doctest(code, {}, "README", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


def test_the_api_page_lists_every_public_name():
    listed = re.findall(
        r"::: nntests\.(\w+)$", (ROOT / "docs" / "api.md").read_text("utf-8"), re.MULTILINE
    )
    assert sorted(listed) == sorted(nt.__all__)


@pytest.mark.parametrize(
    ("command", "kinds"),
    [("two-sample", ["two-sample"]), ("screen", ["independence"]), ("power", list(NAMES))],
)
def test_help_lists_the_registered_names_as_the_contributing_guide_says(command, kinds):
    (option,) = (
        p for p in get_command(app).commands[command].params if p.name in ("statistic", "test")
    )
    assert {name for kind in kinds for name in NAMES[kind]} <= set(re.findall(r"\w+", option.help))


def test_a_statistic_added_as_the_contributing_guide_says_works_by_name(monkeypatch, rng):
    text = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    (code,), (line,) = blocks("python", text), blocks("text", text)
    ((name, path),) = ast.literal_eval(f"{{{line}}}").items()
    module = types.ModuleType(f"nntests.statistics.{path.partition(':')[0]}")
    module.__package__ = "nntests.statistics"
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(NAMES["independence"], name, path)
    exec(code, vars(module))

    x, noise = rng.normal(size=(2, 50))
    table = {"x": x, "label": np.where(x + noise > 0, "high", "low")}
    assert nt.independence_test(x, x + noise, statistic=name, rng=0).pvalue == 0.001
    assert nt.independence_test(x, np.ones(50), statistic=name, rng=0).pvalue == 1
    assert nt.screen(table, statistic=name, rng=0).reject.all()
