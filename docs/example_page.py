"""The manual's live page. Run it with a path to write the page there."""

import random
import sys

import ufpm

MEALS = [
    ["pasta", "tomatoes", "basil", "parmesan", "red wine"],
    ["bread", "butter", "jam", "orange juice"],
    ["tea", "milk", "biscuits", "lemons"],
    ["tortillas", "black beans", "tomatoes", "avocado", "limes"],
    ["cereal", "milk", "bananas", "yogurt"],
    ["rice", "tofu", "soy sauce", "ginger", "spring onions"],
    ["flour", "eggs", "butter", "sugar", "baking powder"],
    ["salmon", "lemons", "dill", "potatoes", "white wine"],
    ["coffee", "milk", "sugar", "croissants"],
]


def make_baskets(n_baskets):
    """Each shopper buys part of one or two meals, and a few things on impulse."""
    rng = random.Random(0)
    shelf = sorted({item for meal in MEALS for item in meal})
    appeal = {item: rng.uniform(0.35, 0.9) for item in shelf}
    popularity = range(len(MEALS) + 3, 3, -1)
    baskets = []
    for _ in range(n_baskets):
        planned = rng.choices(MEALS, popularity, k=rng.randint(1, 2))
        bought = [item for meal in planned for item in meal if rng.random() < appeal[item]]
        baskets.append(bought + rng.sample(shelf, rng.randint(0, 3)))
    return baskets


def write(path):
    itemsets = ufpm.FPGrowth(min_support=0.005, max_len=3).fit(make_baskets(20_000)).itemsets_
    rules = itemsets.rules(min_confidence=0.25, min_lift=1.5, max_consequent_len=1, min_improvement=0.01)
    rules.to_html(path, title="What sells together in a made-up shop")


if __name__ == "__main__":
    write(sys.argv[1])
