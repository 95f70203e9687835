"""Splits, metrics and usage statistics."""
