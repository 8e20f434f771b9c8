"""One command for each figure that the docs report."""
