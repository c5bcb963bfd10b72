"""The code in the README and the manual runs."""

import doctest
import re

import pytest
from conftest import ROOT
from typer.testing import CliRunner

import nntests as nt
from nntests.cli.main import app

PAGES = {
    path.stem: text
    for path in sorted((ROOT / "docs").rglob("*.md"))
    if "```python" in (text := path.read_text(encoding="utf-8"))
}


def blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_code_runs(page, tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib").use("Agg")
    for module in ("causallearn", "tigramite", "sklearn", "distributed") * (page == "adapters"):
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python", PAGES[page])), {"__name__": "__main__"})
    for line in "".join(blocks("sh", PAGES[page])).splitlines():
        result = CliRunner().invoke(app, line.split()[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        print(result.stdout)
    assert capsys.readouterr().out


def test_the_readme_shows_real_output():
    (code,) = blocks("pycon", (ROOT / "README.md").read_text(encoding="utf-8"))
    example = doctest.DocTestParser().get_doctest(code, {}, "README", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


def test_the_api_page_lists_every_public_name():
    listed = re.findall(
        r"::: nntests\.(\w+)$", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE
    )
    assert sorted(listed) == sorted(nt.__all__)
