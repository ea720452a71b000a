"""
The outputs of classifiers
==========================

Each classifier spreads a probability of 1 over its classes, of which only one is true. ufpm sees that, and never puts
two classes of one classifier in an itemset.
"""

# %%
# Three classifiers look at scikit-learn's handwritten digits. They see only the top rows, so they are unsure.
import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import ufpm

pixels, digit = load_digits(return_X_y=True)
top_rows = pixels[:, :24] / 16
questions = {
    "parity": np.where(digit % 2, "odd", "even"),
    "size": np.select([digit < 3, digit < 7], ["small", "middling"], "large"),
    "loop": np.where(np.isin(digit, [0, 6, 8, 9]), "yes", "no"),
}
scores = pd.DataFrame()
for question, answers in questions.items():
    model = LogisticRegression(max_iter=500).fit(top_rows, answers)
    scores[[f"{question}={answer}" for answer in model.classes_]] = model.predict_proba(top_rows)

# %%
# Columns that add up to 1 in every row are taken for one classifier's classes.
miner = ufpm.UFGrowth(min_support=0.05).fit(scores)
print(miner.exclusive_)
ax = ufpm.plot.top_rules(miner.itemsets_.rules(min_confidence=0.5, min_improvement=0.02), n=8)

# %%
# Taken as independent, the same scores say that many digits are both odd and even.
independent = ufpm.UFGrowth(min_support=0.05, exclusive=[]).fit(scores).itemsets_
independent.containing("parity=odd", "parity=even").top(3)
