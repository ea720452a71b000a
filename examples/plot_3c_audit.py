"""
From classifiers to audited rules
=================================

Rules that are mined from a classifier's scores describe the scores. To learn what is true of the things themselves,
check a few of them by hand. Here the whole truth is known, so the audit can be checked too.
"""

# %%
# Each of scikit-learn's handwritten digits has four properties. A small model for each is trained on 300 images, of
# which it sees only the top quarter, and scores the other 1,497.
import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import ufpm

images, digits = load_digits(return_X_y=True)
properties = {"even": [0, 2, 4, 6, 8], "above four": [5, 6, 7, 8, 9], "prime": [2, 3, 5, 7], "has a loop": [0, 6, 8, 9]}
truth = pd.DataFrame({name: np.isin(digits, members) for name, members in properties.items()})

visible = images[:, :16] / 16
models = {name: LogisticRegression().fit(visible[:300], truth[name][:300]) for name in truth}
truth = truth[300:]
scores = pd.DataFrame({name: model.predict_proba(visible[300:])[:, 1] for name, model in models.items()}, truth.index)

# %%
# The scores blur what goes with what. No prime digit has a loop, yet that rule's lift is far from 0.
rules = ufpm.UFGrowth(min_support=0.05, max_len=2).fit(scores).itemsets_.rules(0, by="lift")
rules = rules[[min(left) < min(right) for left, right in rules]]  # a rule and its reverse have one lift
print(rules)

# %%
# Now someone looks at 400 of the images, drawn at random. The audit gives the true lift in all of them.
checked = truth.sample(400, random_state=0)
audit = rules.audit(scores.loc[checked.index], checked)
print(audit)

# %%
# The crosses are the true lifts, which a real study would not know.
ax = ufpm.plot.audit(audit)
true_lifts = rules.recount(truth).lift
crosses = ax.scatter(
    true_lifts.clip(min=ax.get_xlim()[0]), ax.get_yticks(), color="red", marker="x", zorder=4, clip_on=False
)
