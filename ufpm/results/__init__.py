"""Itemsets and rules: making, measuring, showing and storing them."""
