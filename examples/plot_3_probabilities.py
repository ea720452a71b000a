"""
Why probabilities matter
========================

When values are missing, a model can say how likely each is. Cutting its answers at 0.5 throws that knowledge away.
Here the truth is known, so both ways can be measured.
"""

# %%
# In scikit-learn's handwritten digits, an item is a dark pixel. Half of all the pixels are hidden.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import ufpm

truth = load_digits().data > 8
truth = truth[:, (truth.mean(axis=0) > 0.05)]
hidden = np.random.default_rng(0).random(truth.shape) < 0.5

# %%
# For each pixel, a logistic regression learns from the images where it is visible, and fills in the others.
visible = np.where(hidden, 0, 2.0 * truth - 1)
probabilities = truth.astype(float)
for pixel, missing in enumerate(hidden.T):
    others = np.delete(visible, pixel, axis=1)
    model = LogisticRegression().fit(others[~missing], truth[~missing, pixel])
    probabilities[missing, pixel] = model.predict_proba(others[missing])[:, 1]

# %%
# The column sums of ``transform`` count the truly frequent itemsets in each version of the data.
miner = ufpm.FPGrowth(min_support=0.2, max_len=4).fit(truth)
true_counts = miner.itemsets_.count
versions = {"expected count": probabilities, "cut at 0.5": probabilities >= 0.5}

figure, axes = plt.subplots(1, 2, figsize=(8, 3.6), sharey=True, layout="constrained")
for ax, (name, data) in zip(axes, versions.items(), strict=True):
    errors = miner.transform(data).sum(axis=0) / true_counts - 1
    found = set(ufpm.UFGrowth(min_support=0.2, max_len=4).fit(data).itemsets_)
    right = len(found & set(miner.itemsets_))
    precision, recall = right / len(found), right / len(true_counts)
    print(f"{name}: mean error {abs(errors).mean():.1%}, precision {precision:.2f}, recall {recall:.2f}")
    ax.scatter(true_counts, 100 * errors, s=4, alpha=0.3, linewidths=0)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.set(title=name, xlabel="true count")
label = axes[0].set_ylabel("error (%)")

# %%
# Cutting turns every likely pixel into a certain one, and so inflates the common patterns. The expected counts run a
# little low, because two hidden neighbours go together more than their visible surroundings can tell.
