"""The commands and the shell: parse, call the facade, render."""
