"""Paths to bytes, or to tables of typed columns."""
