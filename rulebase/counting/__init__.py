"""Discretisation, items, tid-lists and the support counters."""
