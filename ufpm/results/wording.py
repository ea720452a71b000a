"""Numbers and labels as text for people."""

import math

import numpy as np

_CHARACTERS_SHOWN = 200
_DIGITS = 3  # the significant digits of a column's smallest number
_MOST_DECIMALS = 6


def printable(text: str, limit: int = _CHARACTERS_SHOWN) -> str:
    """Text that is short and cannot steer a terminal."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def plural(n: int, noun: str) -> str:
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def aligned_numbers(values: np.ndarray) -> list[str]:
    """A column whose decimal points line up when it is set flush right."""
    finite = values[np.isfinite(values)].astype(float)
    smallest = np.abs(finite[finite != 0]).min(initial=10.0**_DIGITS)
    decimals = max(_DIGITS - 1 - math.floor(math.log10(smallest)), 0)
    if decimals > _MOST_DECIMALS:
        texts = [f"{value:.1e}" for value in values]
        # An exponent may have two digits or three.
        return [text.ljust(max(map(len, texts))) for text in texts]
    while decimals and np.array_equal(finite.round(decimals), finite.round(decimals - 1)):
        decimals -= 1
    return [f"{value:,.{decimals}f}" for value in values]
