"""Keeps stored states in line with the evidence, by the rules in `deriving`."""
