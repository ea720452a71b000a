"""The one way to check a parameter: say what is allowed, and `check` raises the error."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class Allowed(NamedTuple):
    """The values that a parameter may take."""

    accepts: Callable[[Any], bool]
    description: str
    """Completes the sentence "It must be ..."."""

    def or_else(self, alternative: Any) -> "Allowed":
        """These values and one more, such as None or ``"auto"``."""

        def accepts(value: Any) -> bool:
            return _is_same(value, alternative) or self.accepts(value)

        return Allowed(accepts, f"{self.description}, or {alternative!r}")


def check(name: str, value: Any, allowed: Allowed, advice: str = "") -> None:
    """Raise a ValueError that says what came, what was expected and, with `advice`, what to do."""
    if not allowed.accepts(value):
        raise ValueError(f"{name} is {value!r}, but must be {allowed.description}. {advice}".rstrip())


def number(condition: Callable[[Any], bool], description: str, of_type: type = Real) -> Allowed:
    """Numbers that meet a condition. True and False are not numbers here."""

    def accepts(value: Any) -> bool:
        return isinstance(value, of_type) and not isinstance(value, bool) and condition(value)

    return Allowed(accepts, description)


def whole(least: int = 1, most: float = math.inf) -> Allowed:
    """Integers in a range that includes both ends."""
    bounds = f", at least {least}" if most == math.inf else f" from {least} to {most}"
    return number(lambda value: least <= value <= most, f"a whole number{bounds}", Integral)


def one_of(*choices: Any) -> Allowed:
    def accepts(value: Any) -> bool:
        return any(_is_same(value, choice) for choice in choices)

    return Allowed(accepts, f"one of {', '.join(map(repr, choices))}")


def instance_of(types: Any, description: str) -> Allowed:
    return Allowed(lambda value: isinstance(value, types), description)


FLAG = instance_of(bool | np.bool_, "True or False")
FRACTION = number(lambda value: 0 <= value <= 1, "a fraction from 0 to 1")
POSITIVE_FRACTION = number(lambda value: 0 < value <= 1, "a fraction above 0, up to 1")
OPEN_FRACTION = number(lambda value: 0 < value < 1, "a fraction between 0 and 1")
NON_NEGATIVE = number(lambda value: value >= 0, "a number, 0 or more")


def plain(value: Any) -> Any:
    """A NumPy number as the Python number that it prints as: a float32 of 0.28 is a little more than 0.28."""
    if isinstance(value, np.floating):
        return float(str(value))
    if isinstance(value, np.integer):
        return int(value)
    return value


def _is_same(value: Any, choice: Any) -> bool:
    """The types are compared first, because an array answers ``==`` with an array."""
    return isinstance(value, type(choice)) and value == choice
