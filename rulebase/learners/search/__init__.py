"""What `compact` and `scorecard` share: their options, the coded rows, the teacher and the search for one rule."""
