"""The command line's help and errors, which it takes from the library's tables."""

import ast
import re
from string import Formatter

import pytest
from conftest import ROOT
from typer.main import get_command
from typer.testing import CliRunner

import nntests as nt
from nntests.cli.main import app
from nntests.cli.report import FLAGS
from nntests.inputs.errors import IN_PYTHON
from nntests.statistics.registry import NAMES

COMMANDS = get_command(app).commands


def test_version_is_the_packages():
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"nntests {nt.__version__}\n")


@pytest.mark.parametrize(
    ("command", "kind"),
    [("two-sample", "two-sample"), ("independence", "independence"), ("screen", "independence")],
)
def test_help_lists_the_registered_statistics(command, kind):
    (option,) = (p for p in COMMANDS[command].params if p.name == "statistic")
    assert set(NAMES[kind]) <= set(re.findall(r"\w+", option.help))


@pytest.mark.parametrize("name", [name for name in IN_PYTHON if not name.startswith("or_")])
def test_an_option_that_errors_mention_is_spelt_with_a_real_flag(name):
    flags = {flag for command in COMMANDS.values() for p in command.params for flag in p.opts}
    (spelt,) = re.findall(r"--[\w-]+", FLAGS[name])
    assert spelt in flags


def test_ways_out_that_only_a_program_has_are_left_out():
    assert {name for name in IN_PYTHON if name.startswith("or_")} == {
        name for name, spelling in FLAGS.items() if not spelling
    }


def test_every_name_in_an_errors_template_is_a_field_or_an_option():
    """Otherwise the error would fail only when someone reads it."""
    calls = [
        node
        for path in (ROOT / "nntests").rglob("*.py")
        if re.search(r"(Option\w*|CannotAdjust)Error\(", source := path.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call)
        and re.fullmatch(r"(Option\w*|CannotAdjust)Error", getattr(node.func, "id", ""))
    ]
    assert len(calls) > 10
    for call in calls:
        template, fields = ast.literal_eval(call.args[0]), {word.arg for word in call.keywords}
        names = {name for _, name, *_ in Formatter().parse(template) if name}
        assert names - set(IN_PYTHON) == fields, template
