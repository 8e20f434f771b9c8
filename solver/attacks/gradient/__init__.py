"""The part of a search that needs torch."""
