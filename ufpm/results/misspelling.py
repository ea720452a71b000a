"""Labels that were probably meant as others."""

from typing import Any

import numpy as np

from ufpm.core.labels import as_text

_SHORTEST_WORD = 2  # single letters are all one letter from each other
_N_SUGGESTED = 3


def misspelled(unknown: list[Any], known: np.ndarray) -> list[Any]:
    """Those that differ from a known label only in case, in the spaces around them or in type."""
    if not unknown:
        return []
    spellings = {_spelling(label) for label in known.tolist()}
    return [label for label in unknown if _spelling(label) in spellings]


def not_frequent(label: Any, known: np.ndarray) -> str:
    """A sentence about a label that is not known, with those that may have been meant."""
    nearest = " or ".join(map(repr, _one_letter_off(label, known)[:_N_SUGGESTED]))
    suggestion = f" Did you mean {nearest}?" if nearest else ""
    return f"{label!r} is not among the frequent items.{suggestion}"


def _one_letter_off(label: Any, known: np.ndarray) -> list[Any]:
    """The known labels that have one letter more, less or different, or two neighbouring letters swapped."""
    if not isinstance(label, str) or len(label) < _SHORTEST_WORD:
        return []
    typed = _spelling(label)
    return [other for other in known.tolist() if _is_one_edit_apart(typed, _spelling(other))]


def _spelling(label: Any) -> str:
    return as_text(label).casefold()


def _is_one_edit_apart(a: str, b: str) -> bool:
    if abs(len(a) - len(b)) > 1:
        return False
    n_shared = 0
    while n_shared < min(len(a), len(b)) and a[n_shared] == b[n_shared]:
        n_shared += 1
    a, b = a[n_shared:], b[n_shared:]
    is_swap = a[:2] == b[:2][::-1] and a[2:] == b[2:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or is_swap
