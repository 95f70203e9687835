"""The rule language. `printer` writes it without loading the parser; `parse` reads it."""
