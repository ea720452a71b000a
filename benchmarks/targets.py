"""Subgroups and the rule classifier, beside gradient boosting."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_validate

from benchmarks.suite import Suite, best_time
from ufpm import RuleClassifier, SubgroupDiscovery


def _tables(suite: Suite) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """Two of scikit-learn's, and each Parquet file in the data's folder ``tables`` that has a column ``target``."""
    loaders = {"wine": datasets.load_wine} | ({} if suite.tiny else {"digits": datasets.load_digits})
    for name, load in loaders.items():
        table, classes = load(return_X_y=True, as_frame=True)
        yield name, table, classes.to_numpy()
    for path in sorted(suite.data.glob("tables/*.parquet")) if suite.data else []:
        table = pd.read_parquet(path)
        classes = table.pop("target").to_numpy()
        yield path.stem, table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category")), classes


def targets(suite: Suite) -> None:
    folds = StratifiedKFold(2 if suite.tiny else 5, shuffle=True, random_state=0)
    rows = []
    for name, table, classes in _tables(suite):
        validate = partial(cross_validate, X=table, y=classes, cv=folds, scoring="roc_auc_ovr", error_score="raise")
        rules = validate(RuleClassifier())
        trees = validate(HistGradientBoostingClassifier(random_state=0))
        subgroup_seconds, _ = best_time(partial(SubgroupDiscovery().fit, table, classes == classes.max()), 3)
        rows.append(
            {
                "table": name,
                "rows": len(table),
                "ten subgroups, s": subgroup_seconds,
                "twenty rules, s": rules["fit_time"].mean(),
                "times boosting's": rules["fit_time"].mean() / trees["fit_time"].mean(),
                "AUC of the rules": rules["test_score"].mean(),
                "AUC of boosting": trees["test_score"].mean(),
            }
        )
    suite.table("targets", rows)
