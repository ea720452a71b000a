"""
What drives an outcome
======================

Find the few kinds of patient among whom a diagnosis is most common, and check them on patients that were held out. The
data is scikit-learn's copy of the Wisconsin breast cancer study, by Wolberg, Street and Mangasarian.
"""

# %%
# The table goes in as it is. Its numbers are cut where the diagnosis changes most.
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import ufpm

study = load_breast_cancer(as_frame=True)
is_malignant = study.target_names[study.target] == "malignant"
measurements = study.data.filter(like="mean")
known, held_out, malignant, malignant_held_out = train_test_split(measurements, is_malignant, random_state=0)

finder = ufpm.SubgroupDiscovery(top_k=6).fit(known, malignant)
ax = ufpm.plot.subgroups(finder.subgroups_)

# %%
# Subgroups that were chosen for looking good may do worse on other data, so measure them there too.
members = finder.transform(held_out)
frame = finder.subgroups_.to_pandas()[["subgroup", "mean"]]
frame["held out"] = malignant_held_out @ members / members.sum(axis=0)
frame.round(2)
