"""Export targets, their escaping, and the report."""
