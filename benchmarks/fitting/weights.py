"""Derives the default's weights from the scenarios in training.py, and prints their table.

    python benchmarks/fitting/weights.py [FILE]

Every component's evidence is computed once, on the data and on its permutations, and is kept in
FILE if one is named. Any weights can then be scored without running a test. The weights maximise
the mean logarithm of the power, so that no kind of effect is given up. A component is dropped from
a setting if the others do as well without it. Paste the output into multiscale/weights.py.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import joblib
import numpy as np
from scipy.special import expit
from training import joint_cases, pattern_cases

import nntests as nt
from nntests.inputs.points import locate
from nntests.inputs.variables import Variable
from nntests.resampling.combine import neg_log_tail, z_scores
from nntests.statistics.multiscale.pair import RankedPair
from nntests.statistics.multiscale.weights import SETTINGS, WEIGHTS, scale_of

CASES, WARM_UP, RUNS, RESAMPLES, NULL_ROWS = 80, 6, 90, 199, 80
KEYS = list(WEIGHTS)
# The mean log power that a component has to earn, and that a family has to if it takes much time.
LEAST_GAIN, LEAST_COSTLY_GAIN = 0.0002, 0.004
COSTLY = ("close pairs",)
# These stay, as the only ones that see very fine patterns, or correlations among many columns.
KEPT = "k=n/|smaller k|period|ripples, 8|covariance"
# FLOOR is added to the power, to keep its logarithm finite.
FLOOR, PULL = 0.1, 0.03


class Evidence(NamedTuple):
    """Inverse tail probabilities by key: for each run, and for some permutations of each."""

    observed: np.ndarray
    null: np.ndarray


def evidence(x, y, rng):
    """The setting, and the (arrangement, key) inverse tail probabilities with every weight at 1."""
    size = len(x)
    x, y, settings = _variable(x), _variable(y), []

    def recorded(*arguments):
        pair = RankedPair(*arguments)
        settings.append(pair.setting)
        return pair

    with (
        mock.patch.dict(WEIGHTS, dict.fromkeys(KEYS, (1,) * len(SETTINGS))),
        mock.patch("nntests.statistics.multiscale.statistic.RankedPair", recorded),
    ):
        prepared = nt.Multiscale().prepare(nt.Pair(x, y, locate(x, True), locate(y, True), 0))
    batch = np.tile(np.arange(size, dtype=np.int32), (RESAMPLES + 1, 1))
    rng.permuted(batch[1:], axis=1, out=batch[1:])
    inverse = np.exp(neg_log_tail(z_scores(prepared.evaluate(batch))).clip(max=20))
    shares = [_shares(component, size) for component in prepared.components]
    return settings[0], (inverse @ shares).astype(np.float32)


def _variable(values):
    """Integers are the codes of a category."""
    columns = np.reshape(values, (len(values), -1))
    categorical = np.full(columns.shape[1], columns.dtype.kind == "i")
    return Variable(columns * 1.0, categorical, tuple(range(columns.shape[1])), True)


def _shares(component, size):
    """How a component's weight depends on the table's rows."""
    name = re.sub(r"^k=\d+, | in [xy]$", "", component.name)
    row = scale_of(int(name[2:]), size) if name.startswith("k=") else name
    return [component.weight * (key == row) for key in KEYS]


def collect(case, rng):
    """The effect rises after a miss and falls after a hit, so that about half the runs reject."""
    effect, found = 4 / np.sqrt(case.rows), defaultdict(list)
    for run in range(WARM_UP + RUNS):
        setting, inverse = evidence(*case.draw(effect, rng), rng)
        totals = inverse.sum(axis=1)
        excess = np.log(totals[0] / np.quantile(totals, 0.95))
        effect = min(
            5, effect * np.exp(-np.clip(excess / 2, -1, 1) * max(0.06, 0.7 / (1 + run / 2)))
        )
        if run >= WARM_UP:
            found[setting].append(inverse[: NULL_ROWS + 1])
    setting = max(found, key=lambda setting: len(found[setting]))
    runs = np.array(found[setting])
    return setting, Evidence(runs[:, 0], runs[:, 1:].reshape(-1, len(KEYS)))


def power(found, weights):
    """The power at level 0.05, smoothed, and its gradient in the weights' logarithms."""
    null, observed = found.null @ weights + 1e-9, found.observed @ weights + 1e-9
    low, high = (int(share * len(null)) for share in (0.935, 0.965))
    critical = np.argpartition(null, (low, high))[low:high]
    rejects = expit(3 * (np.log(observed) - np.log(null[critical]).mean()))
    slopes = 3 * rejects * (1 - rejects) / len(observed)
    falls = 1 / null[critical] @ found.null[critical] / len(critical)
    return rejects.mean(), weights * (slopes / observed @ found.observed - slopes.sum() * falls)


def merit(training, weights):
    shares = np.array([share for share, _ in training])
    powers, slopes = map(np.array, zip(*(power(f, weights) for _, f in training), strict=True))
    shares /= shares.sum()
    return shares @ np.log(powers + FLOOR), shares / (powers + FLOOR) @ slopes


def improved(training, weights, steps):
    """Gradient ascent. A slight pull toward equal weights keeps them from following the noise."""
    for _ in range(steps):
        equal = (weights > 0) / np.count_nonzero(weights)
        slopes = merit(training, weights)[1] + PULL * (equal - weights)
        weights = weights * np.exp(np.clip(3 * slopes / (weights + 1e-9), -0.4, 0.4), dtype="f")
        weights /= weights.sum()
    return weights


def derive(training):
    """One setting's weights. Those that apply to a typical data set sum to 100."""
    applies = np.array([found.null.any(axis=0) for _, found in training])
    weights = applies.any(axis=0).astype(np.float32)
    weights = improved(training, weights / weights.sum(), 20)
    small = [k for k in np.argsort(weights) if weights[k] < 0.03 and not re.match(KEPT, KEYS[k])]
    trials = [([key.startswith(family) for key in KEYS], LEAST_COSTLY_GAIN) for family in COSTLY]
    trials += [(np.arange(len(KEYS)) == key, LEAST_GAIN) for key in small]
    for dropped, least in trials:
        others = weights * np.logical_not(dropped)
        if merit(training, weights)[0] - merit(training, others)[0] < least:
            weights = others / others.sum()
    weights = improved(training, weights, 8)
    return (100 * weights.astype(float) / np.median(applies @ weights)).round(1)


def everything():
    cases = [
        case
        for place, setting in enumerate(SETTINGS)
        for case in pattern_cases(*setting, CASES, np.random.default_rng(place))
    ]
    return [*cases, *joint_cases(np.random.default_rng(len(SETTINGS)))]


def table(found):
    training = defaultdict(list)
    for case, (setting, stored) in zip(everything(), found, strict=True):
        training[setting].append((case.share, Evidence(*stored)))
    weights = np.transpose([derive(training[setting]) for setting in SETTINGS])
    # Cells take the place of neighbourhoods, and few cases have any. One weight serves them all.
    weights[KEYS.index("cells")] = weights[KEYS.index("cells")].mean().round(1)
    return weights


if __name__ == "__main__":
    file = Path(sys.argv[1]) if sys.argv[1:] else None
    if file and file.exists():
        found = joblib.load(file)
    else:
        found = [collect(c, np.random.default_rng(seed)) for seed, c in enumerate(everything())]
        found = [(setting, tuple(stored)) for setting, stored in found]
        if file:
            joblib.dump(found, file)
    for key, row in zip(KEYS, table(found), strict=True):
        print(f"""    {f'"{key}":':<31}({", ".join(f"{weight:4g}" for weight in row)}),""")
