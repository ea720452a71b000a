"""
Itemsets as features
====================

A miner is a transformer, so a Pipeline can mine on each training fold, and a search can tune it. Itemsets let a linear
model see combinations of items.
"""

# %%
# In these baskets the target depends on pairs: it is true when either of two pairs is present, apart from noise.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import ufpm

rng = np.random.default_rng(0)
baskets = [{item for item in "abcdefgh" if rng.random() < 0.6} for _ in range(2000)]
target = np.array([set("ab") <= basket or set("cd") <= basket for basket in baskets]) ^ (rng.random(2000) < 0.05)

pipeline = make_pipeline(ufpm.FPGrowth(min_support=0.05), LogisticRegression(max_iter=500))
lengths = [1, 2, 3, 4]
search = GridSearchCV(pipeline, {"fpgrowth__max_len": lengths}).fit(baskets, target)

figure, ax = plt.subplots(figsize=(5, 3.2), layout="constrained")
ax.errorbar(lengths, search.cv_results_["mean_test_score"], search.cv_results_["std_test_score"], fmt="o-")
labels = ax.set(xlabel="max_len", ylabel="cross-validated accuracy", xticks=lengths)

# %%
# The two largest weights name the pattern.
names, weights = search.best_estimator_[0].get_feature_names_out(), search.best_estimator_[1].coef_[0]
for column in np.argsort(-abs(weights))[:2]:
    print(f"{weights[column]:+.1f}  {names[column]}")
