"""
Two periods compared
====================

Find the rules of spring, measure them again in autumn, and look for those that are new.
"""

# %%
# Shoppers buy most of one or two meals. Between the seasons, salad falls out of favour and the shop starts
# to stock soup vegetables.
import random

from matplotlib import pyplot as plt

import ufpm

meals = [["bread", "butter"], ["tea", "milk"], ["pasta", "parmesan"], ["lettuce", "tomatoes"], ["leeks", "potatoes"]]
rng = random.Random(0)


def season(popularity, n_stocked):
    shelf = [item for meal in meals[:n_stocked] for item in meal]
    baskets = []
    for _ in range(5000):
        planned = rng.choices(meals, popularity, k=rng.randint(1, 2))
        bought = [item for meal in planned for item in meal if rng.random() < 0.8]
        baskets.append([*bought, rng.choice(shelf)])
    return baskets


spring = season([5, 4, 3, 4, 0], n_stocked=4)
autumn = season([5, 4, 3, 0, 4], n_stocked=5)

# %%
# ``recount`` keeps the rules and their order, so the two results compare row by row.
miner = ufpm.FPGrowth(min_support=0.02, max_len=2)
before = miner.fit(spring).itemsets_.rules(alpha=0.01, by="confidence")
after = before.recount(autumn)

names = [f"{', '.join(left)} → {', '.join(right)}" for left, right in before]
figure, ax = plt.subplots(figsize=(6.5, 3.5), layout="constrained")
ax.hlines(names, before.confidence, after.confidence, color="lightgrey", zorder=0)
ax.scatter(before.confidence, names, label="spring")
ax.scatter(after.confidence, names, label="autumn")
ax.set(xlabel="confidence", xlim=(-0.03, 1))
ax.invert_yaxis()
legend = ax.legend()

# %%
# The other way round gives the rules that are new in autumn. One whose antecedent nobody bought in spring has a
# confidence of NaN there, which fails every comparison. So ask which rules held in spring, and take the others.
current = miner.fit(autumn).itemsets_.rules(alpha=0.01)
held_in_spring = current.recount(spring).confidence >= 0.5
new = current[~held_in_spring]
assert len(new.containing("leeks")) == 2
print(new)
