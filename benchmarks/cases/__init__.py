"""One module for each area. The first line of its docstring is the heading of its table."""
