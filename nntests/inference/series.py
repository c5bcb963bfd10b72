"""The tests for rows that are steps in time. They keep every row, and widen the null instead."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..designs.samples import table_order
from ..inputs.points import locate
from ..inputs.variables import Variable
from ..numerics.features import normal_scores, numeric_columns, standardised
from ..parallel.threads import serial_blas
from ..resampling.engine import evaluate_arrangements, permutation_test, random_batches, result_of
from ..resampling.schemes import Dealt, Pieces, Scheme, Shuffle
from ..results.left_out import FILLED_FORWARD, tally
from ..results.notes import Note
from ..results.phrases import SEASON
from ..results.significance import TestResult
from ..statistics.contract import Prepared, Statistic, side_by_side
from ..statistics.data import Pair, Samples, sample_labels, tie_seed
from ..statistics.multiscale.statistic import Multiscale
from ..temporal.contrasts import Contrasts, Layout
from ..temporal.fixed import is_fixed
from ..temporal.innovations import Views, new_readings, stationary_views
from ..temporal.order import columns_with_memory
from .findings import sign_of, with_trend
from .scores import column_scores, product_scores, scored_result, with_other_columns

WITHOUT_TRENDS = Note("Trends and slow changes were taken out.")

# benchmarks/run.py rules-series measures the effect of these.
# Where innovations show a link at all they show it by a wide margin, so they need little weight.
_INNOVATIONS_WEIGHT = 0.5
# Blocks in the smallest sample, and arrangements that measure the variance of their null.
_BLOCKS, _PILOT, _PILOT_CELLS = 10, 200, 2**24
# A null this skewed is taken for that of a sum of squares, which grows as a variance does.
_SKEWED = 0.7
_MOST_INDICATORS = 32
# A fit matches a series' location and mostly its scale, so the evidence lies in its shape.
_BEYOND_A_FIT = {"skew": 0.65, "tails": 0.15, "spread": 0.15, "commonest value": 0.05}


def layout_of(pooled: Variable, sizes: tuple[int, ...]) -> Layout:
    labels, clock = sample_labels(sizes), pooled.own_clock()
    return Layout.of_samples(labels, clock, table_order(labels, clock))


@dataclass(frozen=True)
class SeriesTest:
    statistic: Statistic
    n_resamples: int
    scale: bool

    def compare(
        self,
        pooled: Variable,
        sizes: tuple[int, ...],
        rng: np.random.Generator,
        fitted: bool = False,
    ) -> TestResult:
        """`fitted` says that the second sample was drawn from a family's fit to the first."""

        def prepared(rows: Variable) -> Prepared:
            samples = Samples(rows, locate(rows, self.scale), sizes, tie_seed(rng))
            return self.statistic.prepare(samples)

        labels = sample_labels(sizes)
        if isinstance(self.statistic, Multiscale):
            shuffle = Shuffle(np.zeros(len(labels)), labels)
            layout = layout_of(pooled, sizes)
            if not fitted:
                return self._by_columns(pooled, layout, prepared, shuffle, rng)
            # Such draws say nothing of how much the series varies.
            layout = layout._replace(stretches=layout.stretches[:1])
            return self._by_columns(pooled, layout, prepared, shuffle, rng, _BEYOND_A_FIT)
        layout = Layout.of_samples(labels, pooled.own_clock(), None)
        blocks = Dealt(layout.stretches, max(1, min(sizes) // _BLOCKS))
        return self._widened(prepared(pooled), pooled, layout, blocks, rng)

    def relate(self, x: Variable, y: Variable, rng: np.random.Generator) -> TestResult:
        order = x.own_clock().order
        x, y = x.rows(order), y.rows(order)
        if (first := is_fixed(x)) or is_fixed(y):
            return with_trend(self._against_fixed(x, y, first, rng), x, y)
        rows = new_readings(x, y)
        views = stationary_views(x.rows(rows), y.rows(rows), rng)
        scheme = Pieces(len(rows), views.pieces)
        result = permutation_test(self._on_views(views, rng), scheme, self.n_resamples, rng)
        if not isinstance(self.statistic, Multiscale):
            result = _with_own_value(result, self._prepared(x, y, rng), len(x))
        notes = []
        if views.period:
            notes.append(SEASON(period=views.period))
        if views.detrended:
            notes.append(WITHOUT_TRENDS)
        left_out = tally({FILLED_FORWARD: len(x) - len(rows)})
        result = with_trend(result, *next(iter(views.pairs.values())))
        return replace(result, exact=False, notes=tuple(notes), left_out=left_out)

    def _prepared(self, x: Variable, y: Variable, rng: np.random.Generator) -> Prepared:
        pair = Pair(x, y, locate(x, self.scale), locate(y, self.scale), tie_seed(rng))
        return self.statistic.prepare(pair)

    def _against_fixed(
        self, x: Variable, y: Variable, x_is_fixed: bool, rng: np.random.Generator
    ) -> TestResult:
        """Against the time or a fixed pattern, a trend or a season is the finding, and stays in."""
        fixed, series = (x, y) if x_is_fixed else (y, x)
        shuffle = Shuffle(np.zeros(len(x)))
        if not (np.ptp(fixed.values, axis=0).any() and np.ptp(series.values, axis=0).any()):
            return permutation_test(self._prepared(x, y, rng), shuffle, self.n_resamples, rng)
        layout = Layout.of_fixed(fixed)
        if isinstance(self.statistic, Multiscale):
            return self._by_columns(
                series, layout, lambda quick: self._prepared(fixed, quick, rng), shuffle, rng
            )
        return self._widened(self._prepared(x, y, rng), series, layout, shuffle, rng)

    def _by_columns(
        self,
        series: Variable,
        layout: Layout,
        prepared: Callable[[Variable], Prepared],
        shuffle: Scheme,
        rng: np.random.Generator,
        weights: Mapping[str, float] | None = None,
    ) -> TestResult:
        """Each column with memory gets a null of its own width, and the others the exact test."""
        sign = sign_of(self.statistic)
        if sign:
            prepared(series)  # This refuses columns that have no direction.
        slow = columns_with_memory(series, layout.stretches)
        parts = [column_scores(series, layout, slow, sign, weights)]
        if len(series.names) > 1:
            parts.append(product_scores(series, layout, slow))
        table = with_other_columns(
            pd.concat(parts),
            series,
            slow,
            lambda quick: permutation_test(prepared(quick), shuffle, self.n_resamples, rng),
        )
        return scored_result(table, self.n_resamples, len(series))

    def _on_views(self, views: Views, rng: np.random.Generator) -> Prepared:
        """A statistic with one value sees only the first view."""
        parts: list[Prepared] = []
        for name, (x, y) in views.pairs.items():
            prepared = self._prepared(x, y, rng)
            if len(getattr(prepared, "components", ())) < 2 or getattr(prepared, "reports", False):
                return parts[0] if parts else prepared
            weight = _INNOVATIONS_WEIGHT if name == "innovations" else 1
            components = [
                replace(c, name=f"{c.name} of {name}" if name else c.name, weight=weight * c.weight)
                for c in prepared.components
            ]
            parts.append(Prepared(prepared.evaluate, components))
        return side_by_side(parts)

    def _widened(
        self,
        prepared: Prepared,
        series: Variable,
        layout: Layout,
        scheme: Scheme,
        rng: np.random.Generator,
    ) -> TestResult:
        """For any statistic: stretch the scheme's null by as much as it is too narrow.

        That is judged by the level and the spread of each column, of which the worst counts.
        """
        values, enumerated = evaluate_arrangements(prepared, scheme, self.n_resamples, rng)
        with serial_blas:
            shortfall = max(_shortfalls(series, layout, scheme, rng), default=(0.0, 0.0))
        null = values[1:]
        factors = np.exp(rng.normal(*shortfall, size=(len(null), 1))).clip(1)
        skews = np.mean(standardised((null / (np.ptp(null, axis=0) + 1e-300)).T) ** 3, axis=1)
        squares = np.abs(skews) > _SKEWED
        ends = np.where(skews > 0, null.min(axis=0), null.max(axis=0))
        centres = np.where(squares, ends, np.median(null, axis=0))
        values[1:] = centres + (null - centres) * factors ** np.where(squares, 1, 0.5)
        return replace(result_of(prepared, values, enumerated, len(series)), exact=False)


def _shortfalls(
    series: Variable, layout: Layout, scheme: Scheme, rng: np.random.Generator
) -> Iterator[tuple[float, float]]:
    """For each function, the log of its true variance over that in the scheme, and its doubt."""
    count = int(np.clip(_PILOT_CELLS // scheme.size, _PILOT // 10, _PILOT))
    contrasts, pilot = Contrasts(layout), next(random_batches(scheme, count, count, rng))[1:]
    for column in numeric_columns(series.values, series.categorical, _MOST_INDICATORS):
        scores = normal_scores(column[None])
        functions = standardised(np.vstack([scores, np.abs(scores)]))
        variance = contrasts.sums(functions, contrasts.seasons(column))[1]
        for place, function in enumerate(functions):
            if apparent := np.var(function[pilot] @ layout.contrasts[0]) / len(function):
                yield variance.log[0, place] - np.log(apparent), variance.spread[0, place]


def _with_own_value(result: TestResult, on_data: Prepared, rows: int) -> TestResult:
    """A single value is shown for the user's data, and its null moves along with it."""
    if len(result.components) > 1 or result.statistic != result.components["value"].iloc[0]:
        return result
    own = float(np.ravel(on_data.evaluate(np.arange(rows, dtype=np.int32)[None]))[-1])
    null = result.null_distribution + (own - result.statistic)
    return replace(result, statistic=own, null_distribution=null)
