"""
A classifier that fits on a page
================================

See how few rules come near to gradient boosting, and read the whole model. The data is scikit-learn's copy of the
Wisconsin breast cancer study, by Wolberg, Street and Mangasarian.
"""

# %%
import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score

import ufpm

study = load_breast_cancer(as_frame=True)
diagnosis = study.target_names[study.target]


def area_under_curve(model):
    return cross_val_score(model, study.data, diagnosis, cv=3, scoring="roc_auc").mean()


sizes = [1, 2, 4, 8, 20]
_, ax = plt.subplots(figsize=(6, 3.5), layout="constrained")
ax.plot(sizes, [area_under_curve(ufpm.RuleClassifier(size)) for size in sizes], "o-", label="RuleClassifier")
ax.axhline(area_under_curve(HistGradientBoostingClassifier()), color="grey", linestyle="--", label="100 boosted trees")
ax.set(xlabel="max_rules", ylabel="AUC on held-out patients", xticks=sizes)
legend = ax.legend()

# %%
# A patient's log-odds of a malignant tumour are the intercept plus the coefficients of the rules that apply.
model = ufpm.RuleClassifier(max_rules=4).fit(study.data, diagnosis)
print(model.intercept_.round(2))
print(model.rules_)
