"""Itemsets and rules, and all that can be done with them after a fit."""
