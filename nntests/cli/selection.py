"""The command that selects the columns which carry the information about a target."""

from types import SimpleNamespace

from ..analyses.select import select as select_columns
from .data import design, id_columns, listed, open_table, variables
from .report import Report, fields_of, show


def select(options: SimpleNamespace) -> Report:
    table = open_table(options.file, options)
    ids = id_columns(table, options)
    others = [
        name for name in table.columns if name not in table.names(options.target) + ids + table.time
    ]
    rows, (targets, names) = variables(
        table, ids, target=options.target, columns=options.columns or others
    )
    frame = table.in_steps(rows.frame)
    result = select_columns(
        table.dated("frame", rows.frame[names]),
        frame[targets],
        alpha=options.alpha,
        max_columns=options.max_columns,
        permute=design(options, frame[ids]),
        rng=options.seed,
    )
    chosen = f": {listed(result.columns)}" if result.columns else ""
    paragraphs = [
        f"Selected {len(result.columns)} of {len(names)} columns for {listed(targets)}{chosen} "
        f"(n = {result.n}, alpha = {options.alpha:g}, seed = {options.seed}).",
        f"The search stopped because {result.stopped.rstrip('.')}.",
        rows.note,
        "\n" + show(result.steps) if len(result.steps) else "",
    ]
    fields = fields_of(result) | {"dropped": rows.dropped, "notes": rows.notes}
    return Report(paragraphs, fields, result)
