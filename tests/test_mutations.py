"""The script that plants faults, benchmarks/mutations.py."""

import runpy
from pathlib import Path

from conftest import ROOT

SCRIPT = runpy.run_path(str(ROOT / "benchmarks" / "mutations.py"))


def test_each_mutant_has_one_fault_and_annotations_have_none():
    head = "def f(x: int | None) -> int | None:\n    return "
    found = SCRIPT["mutants"](f"{head}x + 1 < max(-x)")
    assert [mutant.source.removeprefix(head) for mutant in found] == [
        "x + 1 <= max(-x)",
        "x - 1 < max(-x)",
        "x + 2 < max(-x)",
        "x + 1 < min(-x)",
        "x + 1 < max(x)",
    ]


def test_only_the_fault_that_no_test_covers_survives(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    source = "TESTED = 10\nUNTESTED = 20\n"
    (tmp_path / "limits.py").write_text(source)
    (tmp_path / "test_limits.py").write_text(
        "import limits\ndef test(): assert limits.TESTED == 10"
    )
    found = SCRIPT["survivors"](tmp_path, Path("limits.py"), ["test_limits.py"], count=5, seed=0)
    assert [(mutant.line, mutant.change) for mutant in found] == [(2, "20 -> 21")]
    assert (tmp_path / "limits.py").read_text() == source
