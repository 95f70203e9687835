"""Searching and classifying on Spark, over rows that never pass through the driver."""
