"""Columns and a plan to transactions, for files, data frames and Spark alike."""
