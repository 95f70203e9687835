"""A module for each target: its escaping, and whatever else its template needs."""
