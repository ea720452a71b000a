"""
Where a model fails
===================

An average error hides the rows on which a model is far off. With the error as the target, subgroups describe those
rows. The flats here are generated.
"""

# %%
# Rent rises with the area, but in the centre it rises twice as fast for the newer houses.
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_predict

import ufpm

rng = np.random.default_rng(0)
n_flats = 8000
flats = pd.DataFrame(
    {
        "area": rng.integers(20, 140, n_flats),
        "built": rng.integers(1900, 2020, n_flats),
        "district": rng.choice(["centre", "east", "harbour", "west"], n_flats),
        "floor": rng.integers(0, 9, n_flats),
    }
)
is_prime = (flats.district == "centre") & (flats.built > 1990)
rent = flats.area * np.where(is_prime, 20, 10) + rng.normal(0, 80, n_flats)

# %%
# A straight line cannot follow that. Each error comes from a model that did not see its row.
errors = np.abs(rent - cross_val_predict(LinearRegression(), pd.get_dummies(flats), rent))
finder = ufpm.SubgroupDiscovery(top_k=4).fit(flats, errors)
ax = ufpm.plot.subgroups(finder.subgroups_)

# %%
# The first subgroup names the rows for which the model needs another term.
print(finder.subgroups_)
