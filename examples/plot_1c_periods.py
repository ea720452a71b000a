"""
Two periods compared
====================

Measure the same rules in spring and in autumn, and look for what is new or gone.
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
# Mine both seasons together, so that the rules of either are found. ``compare`` measures each rule in each season.
baskets = spring + autumn
seasons = ["spring"] * len(spring) + ["autumn"] * len(autumn)
itemsets = ufpm.FPGrowth(min_support=0.02, max_len=2).fit(baskets).itemsets_
rules = itemsets.rules(alpha=0.01, by="confidence")
compared = rules.compare(baskets, by=seasons)
before = compared[compared.group == "spring"]
after = compared[compared.group == "autumn"]

names = [f"{', '.join(left)} → {', '.join(right)}" for left, right in rules]
figure, ax = plt.subplots(figsize=(6.5, 3.5), layout="constrained")
ax.scatter(after.confidence, names, label="autumn")
ax.scatter(before.confidence, names, label="spring")
ax.hlines(names, before.confidence, after.confidence, color="lightgrey", zorder=0)
ax.set(xlabel="confidence", xlim=(-0.03, 1))
ax.invert_yaxis()
legend = ax.legend()

# %%
# Nobody bought leeks in spring, so their rules have a confidence of NaN there, which fails every comparison. To find
# the rules that are new in autumn, ask which held in spring, and take the others.
held_in_spring = before.confidence >= 0.5
new = rules[~held_in_spring & (after.confidence >= 0.5)]
assert len(new) == len(new.containing("leeks", "potatoes")) == 2
print(new)

# %%
# An itemset has a support in every season, so its test also covers what is new or gone.
pairs = itemsets[itemsets.length == 2].compare(baskets, by=seasons)
changed = pairs[(pairs.p_value < 0.01 / len(pairs)) & (pairs.group == "autumn")]
print(changed[changed.p_value.argsort()].to_string(4))
