"""
Rules for one outcome
=====================

Turn a table of measurements into a few plain rules for a diagnosis, and check them on patients that were held out. The
data is scikit-learn's copy of the Wisconsin breast cancer study, by Wolberg, Street and Mangasarian.
"""

# %%
# Each row becomes a transaction of categories. Numbers are cut into three ranges, and the held-out rows use the same
# edges.
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import ufpm

study = load_breast_cancer(as_frame=True)
table = study.data.filter(like="mean").assign(diagnosis=study.target_names[study.target])
known, held_out = train_test_split(table, test_size=0.4, random_state=0)
patients = ufpm.Transactions.from_table(known, bins=3)
new_patients = ufpm.Transactions.from_table(held_out, bins=patients.bins)

# %%
# ``any_of`` searches only the itemsets that hold the outcome, and ``data`` counts their antecedents. A condition stays
# in a rule only if it adds two points of confidence, and that gain is unlikely to be chance.
outcome = ["diagnosis=malignant"]
itemsets = ufpm.FPGrowth(min_support=0.05, max_len=4, any_of=outcome).fit(patients).itemsets_
rules = itemsets.rules(min_confidence=0.8, consequent=outcome, min_improvement=0.02, alpha=0.01, data=patients)
best = rules.top(8, by="leverage")
ax = ufpm.plot.top_rules(best, by="leverage")

# %%
# Rules that were chosen for looking good may do worse on other data. These hold up.
frame = best.to_pandas(sets=list)[["antecedents", "confidence"]]
frame["held out"] = best.recount(new_patients).confidence
frame.round(2)
