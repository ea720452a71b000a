"""Fingerprints, which show whether a block that an engine has read again still holds the same transactions."""

import zlib
from typing import Any, NamedTuple

import numpy as np

from ufpm.core.labels import label_array
from ufpm.core.rows import Rows
from ufpm.core.strata import Strata

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 divided by the golden ratio, which spreads bits well
_HALF_A_WORD = np.uint64(32)


class Fingerprint(NamedTuple):
    n_rows: int
    checksum: int
    """It does not depend on the order of rows or items, which a shuffle in the user's query may change."""


def fingerprint_of(rows: Rows, hashes: np.ndarray, strata: Strata | None = None) -> Fingerprint:
    """`hashes` are those of the labels that the rows' items stand for."""
    entries = hashes.take(rows.items)
    if rows.probabilities is not None:
        entries ^= _bits(rows.probabilities)
        entries = _scrambled(entries)
    filled = np.flatnonzero(np.diff(rows.indptr))
    of_rows = np.zeros(rows.n_rows, np.uint64)
    of_rows[filled] = np.add.reduceat(entries, rows.indptr[filled])
    if rows.weights is not None:
        of_rows ^= _bits(rows.weights)
    if strata is not None:
        of_rows = _scrambled(of_rows) ^ label_hashes(label_array(strata.keys))[strata.positions]
    return Fingerprint(rows.n_rows, int(_scrambled(of_rows).sum()))


def label_hashes(labels: np.ndarray) -> np.ndarray:
    """A number for each label that is the same in every process, as Python's hash of a string is not."""
    if labels.dtype == object:
        labels = np.fromiter(map(_as_number, labels), np.int64, len(labels))
    return _scrambled(_scrambled(labels.astype(np.uint64) + _ODD_MULTIPLIER))


def _as_number(label: Any) -> int:
    if type(label) is int and -(2**63) <= label < 2**63:
        return label
    return zlib.crc32(repr(label).encode())


def _bits(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.float64).view(np.uint64)


def _scrambled(words: np.ndarray) -> np.ndarray:
    """Each bit of a word comes to depend on many others, so that sums of different words hardly ever agree."""
    words = words ^ (words >> _HALF_A_WORD)
    words *= _ODD_MULTIPLIER
    words ^= words >> _HALF_A_WORD
    return words
