"""
From baskets to rules
=====================

Mine a shop's baskets, look at the itemsets, and turn them into rules and recommendations.
"""

# %%
# Each shopper buys most of one or two meals, and a few things on impulse.
import random

import ufpm

meals = [
    ["pasta", "tomatoes", "basil", "parmesan"],
    ["bread", "butter", "jam"],
    ["tea", "milk", "biscuits"],
    ["tortillas", "beans", "tomatoes", "avocado"],
    ["cereal", "milk", "bananas"],
]
shelf = sorted({item for meal in meals for item in meal})
rng = random.Random(0)
baskets = []
for _ in range(5000):
    planned = rng.choices(meals, [5, 4, 3, 2, 2], k=rng.randint(1, 2))
    bought = [item for meal in planned for item in meal if rng.random() < 0.75]
    baskets.append(bought + rng.sample(shelf, rng.randint(0, 2)))

itemsets = ufpm.FPGrowth(min_support=0.02).fit(baskets).itemsets_
ax = ufpm.plot.itemsets(itemsets[itemsets.length > 1])

# %%
# The items that go together:
ax = ufpm.plot.network(itemsets[itemsets.length == 2], n=22)

# %%
# The rules, without those that a simpler rule matches:
rules = itemsets.rules(min_confidence=0.4, min_lift=1.2, redundant=False)
ax = ufpm.plot.rules(rules)

# %%
# The best of them, without those that only rearrange a better one:
best = rules.top(8, diverse=True)
ax = ufpm.plot.top_rules(best)
ax = ufpm.plot.network(best)

# %%
# What to suggest to two shoppers:
print(rules.recommend([["pasta", "basil"], ["beans"]], k=2))
