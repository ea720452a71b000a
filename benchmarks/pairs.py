"""The commonest job of a shop: from a pandas frame of purchases to a frame of rules between two products."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from benchmarks.suite import Suite, best_time
from ufpm import FPGrowth, Transactions

REPEATS = 9


def _purchases(suite: Suite) -> Iterator[tuple[str, pd.DataFrame]]:
    case = next((case for case in suite.cases if case.name == "retail"), suite.cases[-1])
    orders, products = suite.matrix(case).nonzero()
    yield case.name, pd.DataFrame({"order": orders.astype(np.int64), "product": products.astype(np.int64)})
    if suite.data:
        sales = pd.read_parquet(suite.data / "online-retail.parquet")
        yield "Online Retail", pd.DataFrame({"order": sales["InvoiceNo"], "product": sales["StockCode"]})


def _pair_rules(purchases: pd.DataFrame, support: float) -> pd.DataFrame:
    baskets = Transactions.from_long(purchases, transaction="order", item="product")
    return FPGrowth(support, max_len=2).fit(baskets).itemsets_.rules(min_confidence=0).to_pandas()


def pairs(suite: Suite) -> None:
    """Beside fastapriori, which is made for this job. Each has its defaults, and may use all cores."""
    rows = []
    for name, purchases in _purchases(suite):
        for support in (0.01, 0.001, 0.0002):
            seconds, rules = best_time(partial(_pair_rules, purchases, support), REPEATS)
            row = {"data": name, "support": f"{support:g}", "rules": len(rules), "ufpm": seconds}
            if find_spec("fastapriori"):
                from fastapriori import find_associations

                job = partial(find_associations, purchases, "order", "product", min_support=support)
                theirs, their_rules = best_time(job, REPEATS)
                if len(their_rules) != len(rules):
                    raise AssertionError(f"fastapriori found {len(their_rules)} rules, and ufpm {len(rules)}")
                row |= {"fastapriori": theirs, "fastapriori / ufpm": theirs / seconds}
            rows.append(row)
    suite.table("pairs", rows)
