"""The one facade."""
