import numpy as np
import pandas as pd
import pytest

import nntests as nt

figure = pytest.importorskip("matplotlib.figure")
AWKWARD = r"<b>$\nope$</b>"


@pytest.fixture
def ax():
    return figure.Figure().subplots()


@pytest.fixture
def table(rng):
    x, noise = rng.normal(size=(2, 80))
    return pd.DataFrame({AWKWARD: x, "y": x + noise, "noise": noise})


def test_the_null_is_drawn_with_the_observed_value(ax, table):
    result = nt.independence_test(table[AWKWARD], table.y, n_resamples=99, rng=0)
    assert result.plot(ax) is ax
    assert sum(bar.get_height() for bar in ax.patches) == 99
    assert ax.lines[0].get_xdata()[0] == result.statistic


def test_each_scale_gets_a_bar(ax, table):
    result = nt.two_sample_test(table.y, table.noise, statistic=nt.KL([1, 4]), rng=0)
    result.plot(ax, "scales")
    assert [bar.get_width() for bar in ax.patches] == result.components["score"].tolist()
    with pytest.raises(ValueError, match="'scales'"):
        result.plot(ax, "scale")


def test_a_users_names_stay_text(ax, table):
    screen, explanation = nt.screen(table, rng=0), nt.explain_difference(table, table + 1, rng=0)
    for result in (screen, explanation):
        result.plot(ax).figure.draw_without_rendering()
        assert "&lt;b&gt;" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


def test_power_curves_have_a_band_for_each_test(ax):
    tests = {"never": lambda x, y: 1.0, "always": lambda x, y: 0.0}
    nt.power(tests, "shift", n=[10, 20], runs=5, returns="pvalue", n_jobs=1).plot(ax)
    assert [list(line.get_ydata()) for line in ax.lines] == [[0, 0], [1, 1]]
    assert len(ax.collections) == 2


def test_the_weights_of_categories_are_drawn_beside_their_shares(ax, rng):
    x = np.repeat(["a", "b"], [80, 20])
    nt.uniform_mutual_information(x, rng.normal(size=100)).plot(ax)
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([0.8, 0.2, 0.5, 0.5])
