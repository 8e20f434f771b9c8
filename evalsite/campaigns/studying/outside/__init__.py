"""The evaluator's page for outside readers: the panel link, exports and imports."""
