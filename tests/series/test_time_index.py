import datetime

import numpy as np
import pandas as pd
import pytest

from nntests.inputs.frames import read
from nntests.series.time_index import at_shared_times, even_clock, times_of

ROWS = 60
JITTER = np.random.default_rng(0).uniform(-2, 2, ROWS)
INDEXES = {
    "days": pd.date_range("2020-01-01", periods=ROWS),
    "business days": pd.bdate_range("2020-01-01", periods=ROWS),
    "Sunday to Thursday": pd.bdate_range(
        "2020-01-01", periods=ROWS, freq="C", weekmask="Sun Mon Tue Wed Thu"
    ),
    "weeks": pd.date_range("2020-01-01", periods=ROWS, freq="W"),
    "month ends": pd.date_range("2020-01-01", periods=ROWS, freq="ME"),
    "last business days": pd.date_range("2020-01-01", periods=ROWS, freq="BME"),
    "quarters": pd.date_range("2020-01-01", periods=ROWS, freq="QS"),
    "old years": pd.date_range("1400-01-01", periods=ROWS, freq="YS", unit="s"),
    "days over a clock change": pd.date_range("2021-03-01", periods=ROWS, tz="Europe/Berlin"),
    "hours over one": pd.date_range("2021-10-30", periods=ROWS, freq="h", tz="Europe/Berlin"),
    "jittered minutes": pd.to_datetime(60 * np.arange(ROWS) + JITTER, unit="s"),
    "periods": pd.period_range("1959Q1", periods=ROWS, freq="Q"),
    "durations": pd.timedelta_range(0, periods=ROWS, freq="20ms"),
    "every fifth year": pd.Index(1700 + 5 * np.arange(ROWS)),
    "nullable integers": pd.Index(range(ROWS), dtype="Int64"),
    "large integers": pd.Index(2**62 + np.arange(ROWS)),
    "rounded fractions of years": pd.Index((1959 + np.arange(ROWS) / 12).round(3)),
    "dates": pd.Index([datetime.date(2020, 1, 1) + datetime.timedelta(d) for d in range(ROWS)]),
    "dates as text": pd.date_range("2020-01-01", periods=ROWS, freq="MS").strftime("%Y-%m"),
    "quarters as text": pd.period_range("1959Q1", periods=ROWS, freq="Q").astype(str),
}


def steps_of(times):
    return even_clock(times, []).steps


def series(index, name="x"):
    return read(name, pd.Series(np.arange(len(index)), index))


@pytest.mark.parametrize("kind", INDEXES)
def test_steps_follow_the_calendar_and_skip_its_gaps(kind):
    kept = np.delete(np.arange(ROWS), [7, 20, 21, 22, 23, 24, 25, 26, 40])
    assert steps_of(times_of(series(INDEXES[kind]))).tolist() == list(range(ROWS))
    assert steps_of(times_of(series(INDEXES[kind][kept]))).tolist() == kept.tolist()


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ([1, 2, 4, 3], r"not sorted: 3 follows 4; call \.sort_index"),
        (
            pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-02"]),
            "2020-01-02.* is repeated in x",
        ),
        (pd.to_datetime(["2020-01-01", None]), "no time at position 1"),
        (pd.MultiIndex.from_product([["a", "b"], [1, 2]]), "several levels"),
    ],
)
def test_times_that_give_no_order_are_refused(index, message):
    with pytest.raises(ValueError, match=message):
        times_of(series(index))


def test_uneven_times_are_refused(rng):
    with pytest.raises(ValueError, match=r"not evenly spaced.*resample"):
        steps_of(pd.Index(rng.exponential(size=100).cumsum()))


def test_series_are_lined_up_at_the_times_that_they_share():
    first, second = series(np.arange(10) * 0.1), series(np.arange(3, 15) / 10, "y")
    (x, y), times = at_shared_times([first, second])
    assert len(times) == 7
    assert (x.frame[0].tolist(), y.frame[0].tolist()) == ([*range(3, 10)], [*range(7)])


def test_one_moment_in_two_zones_is_one_time():
    hours = INDEXES["hours over one"]
    _, times = at_shared_times([series(hours[5:]), series(hours.tz_convert("UTC")[:-5], "y")])
    assert times.equals(hours[5:-5])


@pytest.mark.parametrize("other", ["month ends", "periods", "every fifth year"])
def test_series_without_a_shared_time_are_refused(other):
    with pytest.raises(ValueError, match="x and y share no times"):
        at_shared_times([series(INDEXES["quarters"]), series(INDEXES[other], "y")])


def test_labels_that_are_no_times_leave_the_rows_in_their_order():
    assert at_shared_times([series(["b", "a", "c"])])[1].tolist() == [0, 1, 2]
