"""One module per group of verbs. A command parses, calls the facade and renders."""
