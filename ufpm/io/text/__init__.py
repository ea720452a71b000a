"""Bytes and a plan to columns."""
