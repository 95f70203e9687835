"""Files and data frames become typed tables."""
