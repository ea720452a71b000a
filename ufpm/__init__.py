"""Frequent itemsets and association rules in precise and uncertain data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ufpm import backends, datasets, tree
    from ufpm import plot as plot  # not in __all__, since it needs matplotlib
    from ufpm.backends.config import config_context, get_config, set_config
    from ufpm.core.limits import TooManyItemsetsError
    from ufpm.estimators.fpgrowth import FPGrowth
    from ufpm.estimators.rule_classifier import RuleClassifier
    from ufpm.estimators.stream import StreamMiner
    from ufpm.estimators.subgroup_discovery import SubgroupDiscovery
    from ufpm.estimators.table_encoder import TableEncoder
    from ufpm.estimators.uapriori import UApriori
    from ufpm.estimators.ufgrowth import UFGrowth
    from ufpm.estimators.ufpgrowth import UFPGrowth
    from ufpm.io import LayoutError, read_transactions
    from ufpm.io.transactions import Transactions
    from ufpm.results.itemsets import Itemsets
    from ufpm.results.rules import Rules

__version__ = "0.3.0"

__all__ = [
    "FPGrowth",
    "Itemsets",
    "LayoutError",
    "RuleClassifier",
    "Rules",
    "StreamMiner",
    "SubgroupDiscovery",
    "TableEncoder",
    "TooManyItemsetsError",
    "Transactions",
    "UApriori",
    "UFGrowth",
    "UFPGrowth",
    "backends",
    "config_context",
    "datasets",
    "get_config",
    "read_transactions",
    "set_config",
    "tree",
]

# Names load on first use: every Hadoop task is a new process, and must not pay for scikit-learn.
_SUBMODULES = ("backends", "datasets", "plot", "spark", "tree")
_HOMES = {
    "FPGrowth": "estimators.fpgrowth",
    "UFGrowth": "estimators.ufgrowth",
    "UApriori": "estimators.uapriori",
    "UFPGrowth": "estimators.ufpgrowth",
    **dict.fromkeys(["config_context", "get_config", "set_config"], "backends.config"),
    "LayoutError": "io",
    "read_transactions": "io",
    "Itemsets": "results.itemsets",
    "TooManyItemsetsError": "core.limits",
    "Rules": "results.rules",
    "StreamMiner": "estimators.stream",
    "RuleClassifier": "estimators.rule_classifier",
    "SubgroupDiscovery": "estimators.subgroup_discovery",
    "TableEncoder": "estimators.table_encoder",
    "Transactions": "io.transactions",
}


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"ufpm.{name}")
    if name in _HOMES:
        return getattr(import_module(f"ufpm.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'ufpm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_SUBMODULES})
