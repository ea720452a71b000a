"""The error for a file in doubt, which offers only options that were seen to read it, the best first."""

from collections.abc import Callable
from typing import Any

from ufpm.io.errors import LayoutError
from ufpm.io.guess import thresholds
from ufpm.io.guess.judge import merit_of
from ufpm.io.options import Options
from ufpm.io.transactions import Transactions, one_line

_MOST_OFFERS = 3
_MOST_TRIALS = 12
_PREVIEWED = 2


def tried_advice(doubt: LayoutError, options: Options, read: Callable[[Options], Transactions]) -> ValueError:
    """Try the doubt's options with `read`. The judge ranks them, and an earlier one has the benefit of the doubt."""
    untried = [options.given | reading for reading in doubt.options]
    tried = [options.given]
    offers: dict[str, tuple[float, dict[str, Any]]] = {}  # by preview, so that no two give the same
    failure = ""
    while untried and len(offers) < _MOST_OFFERS and len(tried) <= _MOST_TRIALS:
        reading = untried.pop(0)
        if reading in tried:
            continue
        tried.append(reading)
        try:
            transactions = read(Options(**reading))
        except LayoutError as further:  # the likeliest way to settle it goes first, and the others last
            settled = [reading | more for more in further.options]
            untried = [*settled[:1], *untried, *settled[1:]]
        except ValueError as error:
            failure = failure or f"\nThat would not be enough, for with {reading}: {error}"
        else:
            if merit := merit_of(transactions):
                offers.setdefault(_preview(transactions), (merit * thresholds.UNLIKELY ** len(offers), reading))
    if not offers:
        return ValueError(doubt.reason + failure)
    previews = sorted(offers, key=lambda preview: -offers[preview][0])
    return LayoutError(doubt.reason, [offers[preview][1] for preview in previews], previews)


def _preview(transactions: Transactions) -> str:
    first = [one_line(transactions, position) for position in range(min(len(transactions), _PREVIEWED))]
    more = ", ..." if len(transactions) > _PREVIEWED else ""
    return f"{', '.join(first)}{more} ({len(transactions.labels):,} items in {len(transactions):,} transactions)"
