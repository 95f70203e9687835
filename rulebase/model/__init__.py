"""Conditions, rules, models, measures and the rule language: immutable values, with no I/O."""
