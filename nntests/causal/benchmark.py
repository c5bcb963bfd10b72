"""Scores cause-effect methods on pairs whose direction is known."""

import time
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from ..inference.permutation_tests import Seed
from ..inputs.checks import by_name
from ..inputs.variables import paired
from ..parallel.jobs import run_jobs
from ..parallel.threads import serial_blas
from ..results.base import Result
from ..results.notes import Note, count_of
from ..results.phrases import interval_of
from .canonical import canonical_pair
from .direction import check_method
from .evidence.odds import log_odds
from .scores import score
from .suites import KnownPair, find_pairs

_ANSWERS = {"x->y": 1.0, "y->x": -1.0, "undecided": 0.0}


@dataclass(frozen=True, eq=False, repr=False)
class DirectionBenchmark(Result):
    """How well each cause-effect method did.

    Attributes
    ----------
    summary : DataFrame
        By method: weighted `accuracy` with its 95% interval from `low` to `high`, `auc`, the
        numbers of `pairs` and of those that `failed`, and the `seconds` that they took.
    pairs : DataFrame
        By method and pair: `weight`, the `truth` and `score` as the pair was shown, `correct` (1,
        0, or 0.5 for a score of zero), `seconds` and any `error`.
    decision_rate : DataFrame
        The `accuracy` of each method's surest answers, by their share of the weight, the `rate`.
    multivariate : tuple of str
        The pairs that were not run, because a variable has several columns.

    Examples
    --------
    Half of the pairs are swapped, so a method that always says the same is right half the time.

    >>> import nntests as nt
    >>> methods = {"always x": lambda x, y: "x->y"}
    >>> result = nt.direction_benchmark("linear", methods, simulated_pairs=4, rng=0, n_jobs=1)
    >>> result.summary["accuracy"].to_dict(), len(result.failures)
    ({'always x': 0.5}, 0)
    """

    summary: pd.DataFrame
    pairs: pd.DataFrame
    decision_rate: pd.DataFrame
    multivariate: tuple[str, ...]

    _bulky: ClassVar[tuple[str, ...]] = ("pairs", "decision_rate")
    _derived: ClassVar[tuple[str, ...]] = ("n", "failures")

    @property
    def n(self) -> int:
        """The pairs that each method was given."""
        return int(self.summary["pairs"].iloc[0])

    @property
    def failures(self) -> pd.DataFrame:
        """The `method`, `pair` and `error` of each pair that failed."""
        return self.pairs.loc[self.pairs["error"].notna(), ["method", "pair", "error"]]

    def _tables(self) -> list[pd.DataFrame]:
        return [self.summary]

    def _sentences(self) -> list[str | Note]:
        sentences: list[str | Note] = [
            f"Each method had to name the cause in {count_of(self.n, 'pair')}, where guessing "
            "has an accuracy of 0.5."
        ]
        for row in self.summary.itertuples():
            sentence = (
                f"The method {row.Index!r} has an accuracy of {row.accuracy:.2f} "
                f"({interval_of((row.low, row.high), 0.95)})."
            )
            if row.failed:
                sentence += f" It failed on {count_of(row.failed, 'pair')}, counted as wrong."
            sentences.append(sentence)
        if self.multivariate:
            left_out = count_of(len(self.multivariate), "pair")
            sentences.append(f"This leaves out {left_out} (a variable has several columns).")
        return sentences


def direction_benchmark(
    source: str | PathLike[str],
    methods: Any = "auto",
    *,
    simulated_pairs: int | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> DirectionBenchmark:
    """Run cause-effect methods on a suite, and make them decide on every pair.

    Each pair is standardised, its rows are shuffled, and half of the pairs are swapped, so that
    nothing but the distribution can give the answer away. A pair that fails counts as wrong.

    Parameters
    ----------
    source : str or path
        A folder or zip file with `pairmeta.txt` (the Tuebingen layout) or `pairs_gt.txt` (the LS
        layout); or "simulated", or the name of one simulated family.
    methods : str, callable, list or dict, default "auto"
        One method, a list, or a dict by name. A method is a name that `causal_direction` takes, or
        a function of x and y that returns a score (positive for x->y), a result with a `score`, or
        "x->y", "y->x" or "undecided".
    simulated_pairs : int, optional
        The number of pairs from each simulated family, of 1,000 rows each; by default 25. It
        cannot be given with a folder or a file.
    rng : int, SeedSequence or Generator, optional
        A seed or generator. One seed gives one result, for any `n_jobs`.
    n_jobs : int, optional
        The number of worker processes; by default all cores.
    progress : bool, optional
        Whether to show a bar; by default for long runs in a terminal or notebook.

    Returns
    -------
    DirectionBenchmark
        A `summary` by method, and the answer for each of the `pairs`.

    Examples
    --------
    >>> import nntests as nt
    >>> result = nt.direction_benchmark("additive", "anm", simulated_pairs=4, rng=0, n_jobs=1)
    >>> result.summary.loc["anm", ["accuracy", "pairs", "failed"]].tolist()
    [1.0, 4.0, 0.0]
    """
    named, generator = by_name(methods, "methods"), np.random.default_rng(rng)
    for method in named.values():
        if not callable(method):
            check_method(method)
    found = find_pairs(source, simulated_pairs, int(generator.integers(2**62)))
    known = [pair for pair in found if pair.load]
    if not sum(pair.weight for pair in known) > 0:
        raise ValueError(f"{source} has no pair of single columns with a weight above zero.")
    truths = generator.permutation(np.resize([1, -1], len(known)))
    shown = [_show(pair, truth, generator) for pair, truth in zip(known, truths, strict=True)]
    outcomes = run_jobs(partial(_answers, named), shown, "pairs", n_jobs, progress)
    pairs = pd.DataFrame(
        [
            (name, pair.name, pair.weight, truth, *answers[name])
            for name in named
            for pair, truth, answers in zip(known, truths, outcomes, strict=True)
        ],
        columns=["method", "pair", "weight", "truth", "score", "seconds", "error"],
    )
    pairs["correct"] = ((np.sign(pairs["score"]) * pairs["truth"] + 1) / 2).fillna(0)
    groups = list(pairs.groupby("method", sort=False))
    return DirectionBenchmark(
        pd.DataFrame([_summary(part) for _, part in groups], pd.Index(list(named), name="method")),
        pairs,
        pd.concat(
            [_decision_rate(part).assign(method=name) for name, part in groups], ignore_index=True
        ),
        tuple(pair.name for pair in found if not pair.load),
    )


def _show(pair: KnownPair, truth: int, rng: np.random.Generator) -> np.ndarray | str:
    """The two columns as a method sees them, or what went wrong."""
    assert pair.load
    try:
        cause, effect = paired("omit", **dict(zip(("cause", "effect"), pair.load().T, strict=True)))
    except (OSError, ValueError, IndexError) as error:
        return f"{type(error).__name__}: {error}"
    values = rng.permutation(np.hstack([cause.values, effect.values])).T[::truth]
    values = values - values.mean(axis=1, keepdims=True)
    return values / np.where(values.any(axis=1), values.std(axis=1), 1)[:, None]


def _answers(
    methods: dict[str, Any], shown: np.ndarray | str
) -> dict[str, tuple[float, float, str | None]]:
    if isinstance(shown, str):
        return dict.fromkeys(methods, (np.nan, 0.0, shown))
    answers = {}
    for name, method in methods.items():
        start, problem = time.perf_counter(), None
        try:
            value = _score(method, *shown.copy())
        except Exception as error:  # A user's method can fail in any way.
            value, problem = np.nan, f"{type(error).__name__}: {error}"
        answers[name] = value, time.perf_counter() - start, problem
    return answers


def _score(method: Any, x: np.ndarray, y: np.ndarray) -> float:
    if isinstance(method, str):
        pair = canonical_pair(*paired("raise", x=x, y=y))
        if not pair.sign:
            return 0.0
        with serial_blas:
            if method == "auto":
                return pair.sign * log_odds(pair.recorded, pair.untied)
            return pair.sign * score(pair.untied, method)
    answer = method(x, y)
    answer = (
        _ANSWERS.get(answer, answer)
        if isinstance(answer, str)
        else getattr(answer, "score", answer)
    )
    if isinstance(answer, str | bool | np.bool_) or np.isnan(answer):
        raise ValueError(f"the method gave {answer!r}, which is not a signed score or a direction")
    return float(answer)


def _summary(pairs: pd.DataFrame) -> dict[str, float]:
    weights = pairs["weight"].to_numpy()
    accuracy = np.average(pairs["correct"], weights=weights)
    effective = weights.sum() ** 2 / np.sum(weights**2)  # Kish's effective number of pairs
    low, high = proportion_confint(accuracy * effective, effective, method="wilson")
    return {
        "accuracy": accuracy,
        "low": low,
        "high": high,
        "auc": _auc(pairs),
        "pairs": len(pairs),
        "failed": int(pairs["error"].notna().sum()),
        "seconds": pairs["seconds"].sum(),
    }


def _auc(pairs: pd.DataFrame) -> float:
    """The chance that an x->y pair outscores a y->x pair. A failure gets the worst score."""
    scores = pairs["score"].fillna(-np.inf * pairs["truth"])
    by_score = pd.crosstab(scores, pairs["truth"], pairs["weight"], aggfunc="sum")
    backward, forward = by_score.reindex(columns=[-1, 1]).fillna(0).to_numpy().T
    total = backward.sum() * forward.sum()
    return float(forward @ (np.cumsum(backward) - backward / 2) / total) if total else np.nan


def _decision_rate(pairs: pd.DataFrame) -> pd.DataFrame:
    weighted = pairs.assign(right=pairs["weight"] * pairs["correct"])[pairs["weight"] > 0]
    doubt = -weighted["score"].abs().fillna(-1)
    sums = weighted.groupby(doubt)[["weight", "right"]].sum().cumsum().reset_index(drop=True)
    return pd.DataFrame(
        {"rate": sums["weight"] / sums["weight"].max(), "accuracy": sums["right"] / sums["weight"]}
    )
