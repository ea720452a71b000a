"""Pictures of itemsets, rules and trees. Each function draws on a matplotlib Axes, or a new one, and returns it."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError('ufpm.plot needs matplotlib. In a clone of ufpm: pip install ".[plot]"') from error

from ufpm.plot.audit_chart import audit
from ufpm.plot.item_network import network
from ufpm.plot.prefix_tree import tree
from ufpm.plot.rule_charts import rules, top_rules
from ufpm.plot.subgroup_means import subgroups
from ufpm.plot.upset import itemsets

__all__ = ["audit", "itemsets", "network", "rules", "subgroups", "top_rules", "tree"]
