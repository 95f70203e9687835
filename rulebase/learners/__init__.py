"""One module or package per algorithm, each with a typed options class."""
