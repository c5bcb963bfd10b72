"""The commands about cause and effect in a table: strength and direction."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Literal

from ..causal.direction import causal_direction
from ..causal.strength import Strength, capacity, uniform_mutual_information
from ..inference.permutation_tests import independence_test
from ..inputs.checks import check_name
from .data import listed, open_table, order_notes, row_order, variables
from .report import Report, fields_of


def strength(options: SimpleNamespace) -> Report:
    limit: Literal["observed"] | None = None if options.free else "observed"
    measures: dict[str, tuple[str, Callable[..., Strength]]] = {
        "umi": ("uniform mutual information", uniform_mutual_information),
        "capacity": ("capacity", partial(capacity, max_variance=limit)),
    }
    check_name("measure", options.measure, measures)
    if options.free and options.measure != "capacity":
        raise ValueError("--free goes with --measure capacity.")
    table = open_table(options.file, options)
    rows, (xs, ys) = variables(table, [], x=options.x, y=options.y)
    x, y, (name, measure) = rows.frame[xs], rows.frame[ys], measures[options.measure]
    result = measure(x, y, confidence_level=0.95)
    low, high = result.confidence_interval or (float("nan"), float("nan"))
    test = independence_test(
        table.dated("x", x),
        table.in_steps(y),
        permute=row_order(options),
        n_resamples=options.resamples,
        rng=options.seed,
    )
    pvalue = test.pvalue
    sentence = (
        f"The {name} from {listed(xs)} to {listed(ys)} is {result.value:.3f} nats (95% interval "
        f"{low:.3f} to {high:.3f}; n = {len(x)}, p = {pvalue:.3g} for any dependence, "
        f"seed = {options.seed})."
    )
    extras = {"measure": options.measure, "n": len(x), "pvalue": pvalue, "dropped": rows.dropped}
    return Report(
        [sentence, rows.note, *order_notes(test)],
        fields_of(result) | extras | {"notes": rows.notes},
        result,
    )


def direction(options: SimpleNamespace) -> Report:
    rows, names = variables(open_table(options.file, options), [], x=[options.x], y=[options.y])
    x, y = (rows.frame[part] for part in names)
    result = causal_direction(x, y, method=options.method, rng=options.seed)
    cause, effect = (options.x, options.y)[:: -1 if result.score < 0 else 1]
    finding = f"{cause} looks like the cause of {effect}"
    if result.direction == "undecided":
        finding = f"The direction between {options.x} and {options.y} is undecided"
    confidence = f"= {result.confidence:.2f}" if result.confidence < 0.99 else "> 0.99"
    paragraphs = [
        f"{finding} (n = {len(x)}, confidence {confidence}, "
        f"score = {result.score:.3g} against a threshold of {result.threshold:.3g}, "
        f"p = {result.dependence_pvalue:.3g} for any dependence, seed = {options.seed}).",
        f"The reason is that {result.reason}." * bool(result.reason),
        "This assumes that one causes the other. The confidence is calibrated on simulated pairs; "
        "on real ones about one named direction in five is wrong.",
        rows.note,
        f"Left out {result.outliers} of {len(x)} rows for a value far beyond all the others."
        * bool(result.outliers),
    ]
    extras = {"n": len(x), "dropped": rows.dropped, "notes": rows.notes}
    return Report(paragraphs, fields_of(result) | extras, result)
