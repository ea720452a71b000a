"""The tests that a file passes before its cells are taken for items. Each says which options would mend it."""

from collections.abc import Iterable
from itertools import islice

from ufpm.core.labels import shown
from ufpm.io.errors import LayoutError
from ufpm.io.guess import headings
from ufpm.io.guess.headings import extent, has_digit
from ufpm.io.guess.readings import Reading, nested_reading, readings
from ufpm.io.guess.separator import inner_separator
from ufpm.io.guess.survey import Sample, Survey
from ufpm.io.guess.thresholds import most
from ufpm.io.options import LAST, Options
from ufpm.io.values import is_fraction

_AS_BASKETS = 'If every cell is an item after all, layout="baskets" reads it so.'


def check_not_sequences(survey: Survey) -> None:
    if most(sum(basket[-2:] == ["-1", "-2"] for basket in survey.baskets), len(survey.rows)):
        raise ValueError(
            "its lines end in -1 -2, like SPMF's sequences, but itemsets have no order. To mine each sequence as one "
            'basket, read it with layout="baskets" and fit with ignore=[-1, -2].'
        )


def check_headings(sample: Sample, options: Options) -> None:
    """Doubt first rows that are unlike the others."""
    rows = sample.rows
    positions = [position for position, row in enumerate(rows) if any(row)]
    filled = [rows[position] for position in positions]
    if len(filled) == 1 and sample.sep != " " and extent(filled[0]) > 1 and not any(map(has_digit, filled[0])):
        reason = f"its only row, {shown(filled[0])}, could be a header with nothing below it. {_AS_BASKETS}"
        raise LayoutError(reason, [{"header": False}])
    n_headings = headings.count_headings(filled) or headings.count_set_off(rows)
    if not n_headings:
        return
    last = positions[n_headings - 1]
    top = filled[n_headings - 1 :]
    # As a header, a title is also passed over where it is repeated. But a table would take its names from it.
    below = sample.survey(last + 1, False, options.used)
    heads_table = below is not None and below.is_table
    names_columns = n_headings == 1 or not heads_table or not headings.is_title(top[0], max(map(extent, top)))
    start = last if names_columns else last + 1
    skipping: Reading = {"header": True} if names_columns else {}
    if n_headings > 1:
        skipping["skip_rows"] = options.skip_rows + start
    survey = sample.survey(start, names_columns, options.used)
    offers = list(readings(survey, options)) if survey else [{}]
    raise LayoutError(
        f"its line {shown(sample.sep.join(top[0]))} looks like a header or a title, which header=True or skip_rows= "
        "sets aside. For one row per purchase, name the columns with transaction= and item=.",
        [skipping | reading for reading in offers or [{}]] + ([] if any(offers) else [{"header": False}]),
    )


def check_cells(survey: Survey, options: Options) -> None:
    """Doubt cells that are not items."""
    example = shown(survey.sep.join(survey.rows[0]))
    offers: Iterable[Reading] = readings(survey, options)
    if survey.apart:
        column = survey.apart[0]
        place = "last column" if column.position == LAST else f"column {column.name!r}"
        reason = f"its {place} ({', '.join(islice(column.counts, 3))}, ...) holds ids, amounts or remarks, not items."
        n_with_item = sum(cell.partition(":")[2].strip() in survey.counts for cell in column.cells)
        if column.position == 0 and most(n_with_item, len(column.cells)):  # as in "T1: tea,jam"
            offers = [{"sep": ":", "transaction": 0, "item": 1, "item_sep": survey.sep}]
    elif survey.repeated:
        label = shown(min(survey.repeated))
        reason = f"its rows are equally wide and repeat {label}, like a table of categories or padded baskets."
    elif item_sep := inner_separator(survey.counts, may_be_space=False) or _separator_in_quotes(survey):
        reason = f"its cells, as in {example}, could each be a whole basket."
        offers = [{"item_sep": item_sep}, {"layout": "baskets"}]
    elif len(survey.columns) > 1 and nested_reading(survey):
        reason = f"one of its columns, as in {example}, holds whole baskets."
    elif survey.most_rows_have({cell for cell in survey.counts if is_fraction(cell)}):
        reason = f"its lines, such as {example}, hold bare probabilities."
        offers = [{"layout": "table"}]
    else:
        return
    offered = [reading for reading in offers if reading] or [{"layout": "baskets"}]
    if options.header is None and not survey.names:
        # A table's reader would ask again whether the first row is a header.
        of_tables = {"item", "layout", "present"}
        offered = [reading | {"header": False} if of_tables & set(reading) else reading for reading in offered]
    raise LayoutError(f"{reason} {_AS_BASKETS}", offered)


def _separator_in_quotes(survey: Survey) -> str | None:
    """The separator, if it stands only within the quotes of rows of one cell."""
    return survey.sep if survey.one_cell_each and survey.sep in ",;" and survey.sep in "".join(survey.counts) else None
