"""The command that tests a column against a family of distributions."""

from types import SimpleNamespace

from scipy import stats

from ..inference.distributions.family import is_family
from ..inference.goodness_of_fit import goodness_of_fit_test
from ..inputs.checks import check_name
from .data import listed, open_table, order_notes, row_order, variables
from .report import Report, fields_of

_FAMILIES = {
    "normal": stats.norm,
    "exponential": stats.expon,
    "lognormal": stats.lognorm,
    "multivariate_normal": stats.multivariate_normal,
    **{name: v for name, v in vars(stats).items() if name.islower() and is_family(v)},
}


def goodness_of_fit(options: SimpleNamespace) -> Report:
    name = options.family.lower()
    check_name("family", name, _FAMILIES)
    known = _known(options.known or [])
    table = open_table(options.file, options)
    rows, (xs,) = variables(table, [], x=options.x)
    family = _FAMILIES[name]
    if len(xs) > 1 and family is stats.norm:
        name, family = "multivariate normal", stats.multivariate_normal
    result = goodness_of_fit_test(
        table.dated("x", rows.frame[xs]),
        family,
        known_params=known,
        permute=row_order(options),
        n_resamples=options.resamples,
        rng=options.seed,
    )
    claim = f"{listed(xs)} depart{'s' * (len(xs) == 1)} from the {name} family"
    if result.pvalue > options.alpha:
        claim = f"There is no evidence that {claim}"
    paragraphs = [
        f"{claim} (n = {result.n}, p = {result.pvalue:.3g}, seed = {options.seed}).",
        f"Method: {result.method}.",
        f"The evidence is strongest in the {result.strongest}." * (result.pvalue <= options.alpha),
        rows.note,
        *order_notes(result),
    ]
    extras = {"strongest": result.strongest, "dropped": rows.dropped, "notes": rows.notes}
    return Report(paragraphs, fields_of(result) | extras, result)


def _known(settings: list[str]) -> dict[str, float]:
    known = {}
    for setting in (part for text in settings for part in text.split(",")):
        name, _, value = setting.partition("=")
        try:
            known[name.strip()] = float(value)
        except ValueError:
            raise ValueError(
                f"--known takes NAME=NUMBER, such as loc=0, not {setting!r}."
            ) from None
    return known
