"""The table of columns: which of them differ, how much, and how, the largest change first."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...inference.separation import Separation
from ...parallel.threads import run_tasks
from ..multiple_tests import MultipleTests
from .changes import Change, blank_change, changes_of, relation_change
from .study import Study

_SIZES = ["separation", "low", "high"]
_FIELDS = [
    *_SIZES, "change", "pvalue", "adjusted_pvalue", "reject", "differs", "alone", "jointly",
    "partner", "approximate", "n",
]  # fmt: skip


class Findings(NamedTuple):
    """By position: the `table`, and for the columns that differ, their `changes` and `sizes`."""

    table: pd.DataFrame
    changes: dict[int, list[Change]]
    sizes: list[Separation]


def findings(study: Study, data: pd.DataFrame, family: MultipleTests, level: float) -> Findings:
    table = _tested(study, family)
    reject = table["reject"].to_numpy()
    sizes = study.sizes(table["alone"].to_numpy(), (table["differs"] == "alone").to_numpy(), level)
    own = [size for position, size in sizes.items() if reject[position]] or list(sizes.values())
    table[_SIZES] = np.nan
    table.loc[list(sizes), _SIZES] = np.reshape([_numbers(s) for s in sizes.values()], (-1, 3))
    _size_relations(table, study, level)
    in_y, differing = np.arange(len(data)) >= study.tables.sizes[0], table[reject | study.empty]

    def described(position: int) -> list[Change]:
        column, found = data.iloc[:, position], differing.loc[position]
        if found["differs"] == "jointly":
            partner = data.iloc[:, int(found["partner"])]
            return [relation_change(column, partner, in_y, found["by_blanks"])]
        if study.empty[position]:
            return [blank_change(column.isna().to_numpy(), in_y)]
        return changes_of(column, in_y, blanks=not study.omits)

    positions = differing.index.tolist()
    changes = dict(zip(positions, run_tasks(described, positions), strict=True))
    table["change"] = ["; ".join(c.words for c in changes.get(p, [])) for p in table.index]
    table.loc[study.tables.blank.all(axis=0), "change"] = "blank in both"
    table.loc[study.empty, [*_SIZES, "reject", "differs"]] = 1.0, 1.0, 1.0, True, "empty"
    # P-values at their floor say nothing of strength, so discoveries go by their size.
    found = table["reject"].to_numpy()
    keys = -table["strength"], np.where(found, -table["separation"], table["pvalue"]), ~found
    return Findings(table.iloc[np.lexsort(keys)], changes, own)


def _tested(study: Study, family: MultipleTests) -> pd.DataFrame:
    ways = 1 + (study.tables.count > 1)
    each_way = replace(family, alpha=family.alpha / ways)
    alone = study.alone(each_way)
    differs_alone = each_way.adjusted(alone["pvalue"].to_numpy(float)) <= each_way.alpha
    jointly = study.jointly(each_way, differs_alone)
    first, second = alone["pvalue"].to_numpy(float), jointly["pvalue"].to_numpy(float)
    pvalues = np.minimum(ways * np.fmin(first, second), 1)
    adjusted = family.adjusted(pvalues)
    reject, on_its_own = adjusted <= family.alpha, differs_alone | ~(second < first)
    return pd.DataFrame(
        {
            "pvalue": pvalues,
            "adjusted_pvalue": adjusted,
            "reject": reject,
            "differs": np.where(reject, np.where(on_its_own, "alone", "jointly"), ""),
            "alone": first,
            "jointly": second,
            "partner": jointly["partner"],
            "by_blanks": jointly["by_blanks"],
            "approximate": alone["approximate"].eq(True) | jointly["approximate"].eq(True),
            "n": alone["n"].fillna(0).astype(int),
            "strength": np.where(on_its_own, alone["statistic"], jointly["evidence"] / 2),
        }
    )


def _numbers(size: Separation) -> list[float]:
    return [size.value, *size.confidence_interval]


def _size_relations(table: pd.DataFrame, study: Study, level: float) -> None:
    """A column that differs only jointly gets the size of the most different pair that it is in.

    A broken column then ranks no lower than its partners. A partner's own change is taken off.
    """
    joint = table.index[table["differs"] == "jointly"]
    pairs = sorted({(min(pair), max(pair)) for pair in table["partner"][joint].astype(int).items()})
    margins = table[_SIZES].mul(table["differs"] == "alone", axis=0).to_numpy()
    table.loc[joint, "separation"] = -1.0
    for pair, size in zip(pairs, study.pair_sizes(pairs, level), strict=True):
        value, low, high = margins[list(pair)].sum(axis=0)
        rest = np.subtract(_numbers(size), [value, high, low]).clip(min=0)
        for position in joint.intersection(pair):
            if rest[0] > table.loc[position, "separation"]:
                table.loc[position, _SIZES] = rest


def named(table: pd.DataFrame, study: Study, names: pd.Index) -> pd.DataFrame:
    """Put names in place of positions, and first the columns that only one sample has."""
    partners = [None if np.isnan(place) else names[int(place)] for place in table["partner"]]
    records = table.assign(partner=pd.Series(partners, table.index, object)).to_dict("records")
    certain = dict.fromkeys(_SIZES, 1.0) | {"reject": True, "approximate": False, "n": 0}
    lone = [(name, "dropped") for name in study.tables.dropped]
    lone += [(name, "added") for name in study.tables.added]
    first = [certain | {"differs": how, "change": f"{how} column"} for _, how in lone]
    labels = [*(name for name, _ in lone), *names[table.index]]
    index = pd.Index(labels, name="column", tupleize_cols=False)
    result = pd.DataFrame(first + records, index, _FIELDS)
    return result.assign(partner=pd.Series([None] * len(lone) + partners, index, object))
