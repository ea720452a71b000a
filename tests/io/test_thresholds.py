"""Each threshold of the guesser has a file on either side of it, and moving it a little changes how one is read."""

import random

import pytest

from ufpm import LayoutError, read_transactions
from ufpm.io.guess import thresholds

BASKETS = ["tea,jam", "oats", "jam,oats,tea"]


def word(number):
    return "x" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


def baskets(n_rows, before=lambda n: "", after=lambda n: ""):
    return [before(n) + BASKETS[n % 3] + after(n) for n in range(n_rows)]


def integers_after_ids(ids):
    return [f"{key}," + ["900,901", "900", "902"][n % 3] for n, key in enumerate(ids)]


def scattered(n_columns):
    rng = random.Random(0)
    rows = [[word(n // 4), word(1000 + rng.randrange(60)), *rng.choices("ab", k=n_columns - 2)] for n in range(400)]
    rng.shuffle(rows)
    return ["order,goods,c,d,e"[: 7 + 2 * n_columns], *map(",".join, rows)]


def names_beside_codes(n_repeating):
    """Each order has two codes, but so many have one name twice."""
    rows = [
        (n, (2 * n + place) % 50, (2 * n + place * (n >= n_repeating)) % 50) for n in range(100) for place in (0, 1)
    ]
    return ["order,code,name", *(f"{n},{1000 + code},{word(name)}" for n, code, name in rows)]


def orders_that_repeat(n_with_six):
    """Orders of ten rows have five distinct items, or six."""
    rows = [(n, (7 * n + place % (6 if n < n_with_six else 5)) % 200) for n in range(100) for place in range(10)]
    return ["order,goods", *(f"{n},{word(item)}" for n, item in rows)]


# The lines of a file given a number; options; and how it is read for a number on either side of the threshold.
SIDES = {
    "MOST": (lambda k: ["1 2 -1 -2"] * k + ["1"] * (100 - k), {}, {50: "read", 51: "refused"}),
    "CLEAR_MAJORITY": (lambda k: baskets(99, after=lambda n: ",0.5" * (n < k)), {}, {66: "read", 67: "refused"}),
    "NEARLY_ALL": (lambda k: baskets(100, lambda n: f"T{n % k},"), {}, {89: "read", 90: "transaction"}),
    "HARDLY_ANY": (lambda k: ["Sales", *baskets(100 - k), *map(word, range(k))], {}, {2: "header", 3: "read"}),
    "SERIES": (lambda k: baskets(k, lambda n: f"T{n},"), {}, {2: "read", 3: "transaction"}),
    "FEW_ROWS": (lambda k: integers_after_ids(range(2, k + 2)), {}, {4: "read", 5: "transaction"}),
    "MANY_ROWS": (lambda k: integers_after_ids(range(3, 3 * k + 3, 3)), {}, {19: "read", 20: "transaction"}),
    "TOP_ROWS": (lambda k: [*["title"] * k, "a,b", "1,tea"], {"item": "b", "sep": ","}, {11: "read", 12: "refused"}),
    "SAMPLE_CELLS": (
        lambda k: [",".join(["NA"] * 100 if n == k else map(word, range(100))) for n in range(1, 50)],
        {},
        {40: "missing", 41: "read"},
    ),
    "MANY_VALUES": (lambda k: baskets(600, lambda n: word(n % k) + ","), {}, {199: "read", 200: "drop"}),
    "NARROW": (scattered, {}, {4: "item=goods", 5: "layout"}),
    "REMARK_WORDS": (
        lambda k: ["age,about", *(f"{n},{' '.join([word(n)] * k)}" for n in range(5))],
        {"layout": "table"},
        {3: "read", 4: "drop"},
    ),
    "LESS_LIKELY": (names_beside_codes, {}, {18: "item=name", 24: "item=code"}),
    "UNLIKELY": (orders_that_repeat, {}, {0: "layout", 15: "item=goods"}),
}


def outcomes(name, path):
    """For each side: "read", "refused", or the main option of the first offer."""
    lines, options, sides = SIDES[name]
    found = {}
    for number in sides:
        path.write_text("\n".join(lines(number)) + "\n")
        try:
            read_transactions(path, **options)
            found[number] = "read"
        except LayoutError as doubt:
            offer = {key: value for key, value in doubt.options[0].items() if key not in options}
            main = next((key for key in offer if key != "header"), "header")
            found[number] = f"item={offer['item']}" if "item" in offer else main
        except ValueError:
            found[number] = "refused"
    return found


@pytest.mark.parametrize("name", [name for name in vars(thresholds) if name.isupper()])
def test_a_threshold_parts_two_files(name, tmp_path, monkeypatch):
    right = SIDES[name][2]
    assert outcomes(name, tmp_path / "data.csv") == right
    value = getattr(thresholds, name)
    step = 0.025 if isinstance(value, float) else max(value // 40, 1)
    for moved in (value - step, value + step):
        monkeypatch.setattr(thresholds, name, moved)
        assert outcomes(name, tmp_path / "data.csv") != right, moved
