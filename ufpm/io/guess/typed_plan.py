"""The plan of a file whose columns have types. Its schema decides, and its values are looked at only for advice."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from ufpm.core.labels import shown
from ufpm.io.columns import Column, as_list, holds_text
from ufpm.io.convert.tables import TypedTable
from ufpm.io.errors import LayoutError
from ufpm.io.guess import thresholds
from ufpm.io.guess.notation import are_lists, with_nesting
from ufpm.io.guess.readings import readings
from ufpm.io.guess.separator import inner_separator
from ufpm.io.guess.survey import Survey
from ufpm.io.options import Options, with_usual_columns
from ufpm.io.plan import FREE_ROLES, Layout, ReadingPlan, Role, column_uses
from ufpm.io.values import is_missing, is_probability


def plan_table(table: TypedTable, options: Options, folders: Collection[str], first: ReadingPlan | None) -> ReadingPlan:
    """The plan of one file. Unless it is the `first` of an input, it follows that one."""
    if options.layout == "long" and not options.items:
        options = with_usual_columns(options, len(table.names))
    if options.weight is None and table.weight_column:
        options = replace(options, weight=table.weight_column)
    named = column_uses(options, table.names, [Role.empty] * len(table.names), folders)
    free = [use.name for use in named if use.role == Role.empty and use.name not in table.index_columns]
    baskets = [name for name in free if name in table.basket_columns and options.layout != "table"]
    if not options.items and not free:
        raise ValueError("no column is left to hold items.")
    if not options.items and len(baskets) > 1:
        raise LayoutError(f"the columns {baskets} could each hold the baskets.", [{"item": name} for name in baskets])
    free = [] if options.items else baskets or free

    layout: Layout = "long" if options.items else "table" if options.layout == "table" else "baskets"
    if first is not None:
        layout = first.layout
    elif layout == "baskets" and not baskets:
        layout = _baskets_or_matrix(table, free, options)
    free_roles = dict.fromkeys(free, FREE_ROLES[layout])
    roles = [free_roles.get(name, Role.drop) for name in table.names]
    plan = ReadingPlan(options, layout, columns=column_uses(options, table.names, roles, folders))
    if first is None:
        return _with_cells_split(plan, table)
    own, expected = (some.names_of(FREE_ROLES[layout]) for some in (plan, first))
    if not options.items and set(own) != set(expected):
        raise ValueError(
            f"it has the columns {shown(own)}, but the first file has {shown(expected)}. Read them apart, and join "
            "them with Transactions.concatenate."
        )
    return replace(first, options=options, columns=plan.columns)


def _first_rows(table: TypedTable, positions: list[int], n_rows: int) -> list[Column]:
    return [column[:n_rows] for column in next(table.batches(positions, n_rows), [])]


def _as_cells(column: Column) -> list[str]:
    return ["" if is_missing(value) else str(value) for value in as_list(column)]


def _baskets_or_matrix(table: TypedTable, free: list[str], options: Options) -> Layout:
    if options.layout in ("baskets", "labels") or options.has_marks:
        return "matrix" if options.has_marks else "baskets"
    position_of = {name: position for position, name in enumerate(table.names)}
    positions = [position_of[name] for name in free]
    n_rows = max(thresholds.SAMPLE_CELLS // len(free), thresholds.MANY_ROWS)
    columns = _first_rows(table, positions, n_rows)
    if options.layout == "auto" and (options.keys or options.item_sep) and all(map(holds_text, columns)):
        return "baskets"
    if all(not holds_text(column) and all(map(is_probability, _as_cells(column))) for column in columns):
        return "matrix"

    def rows(n_rows: int) -> list[list[str]]:
        return [list(row) for row in zip(*map(_as_cells, _first_rows(table, positions, n_rows)), strict=True)]

    survey = Survey(rows(n_rows), free, (), ",", lambda: rows(n_rows * thresholds.MANY_ROWS))
    offers = [
        some if {"item", "present"} & set(some) else {"layout": "baskets"} | some for some in readings(survey, options)
    ]
    raise LayoutError(
        f"its columns {shown(free)} are neither one of lists nor a matrix of booleans and probabilities. For one row "
        'per purchase, name them with transaction= and item=. For categories and numbers, use layout="table".',
        [*offers, {"layout": "table"}],
    )


def _with_cells_split(plan: ReadingPlan, table: TypedTable) -> ReadingPlan:
    """Strings are split only if `item_sep` asks. Those that look like baskets are doubted, but not ``[0, 25]``."""
    positions = [at for at, use in enumerate(plan.columns) if use.role == Role.item]
    if not positions or table.names[positions[0]] in table.basket_columns:
        return plan
    columns = _first_rows(table, positions, thresholds.MANY_VALUES)
    cells = Counter(cell for column in columns for cell in _as_cells(column) if cell)
    if plan.options.item_sep is not None:
        return with_nesting(plan, list(cells))
    if are_lists(list(cells)):
        item_sep = "," if any(cell[1:2] in ("'", '"') for cell in cells) else None
    else:
        item_sep = inner_separator(Counter({cell: n for cell, n in cells.items() if cell[0] not in "(["}), False)
    if plan.options.layout == "auto" and item_sep:
        reason = f"its items, such as {shown(max(cells, key=len))}, could each be a whole basket."
        raise LayoutError(reason, [{"item_sep": item_sep}, {"layout": "labels"}])
    return plan
