"""One self-contained HTML page about a model, for someone who will never open a terminal."""
