"""How far itemsets and rules can be trusted: intervals, differences between groups, and audits against the truth."""
