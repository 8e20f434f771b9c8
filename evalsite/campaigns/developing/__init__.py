"""Trying attacks on a draft's development cases, before its held-out cases are touched."""
