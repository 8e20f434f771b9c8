"""A study's evidence, its conduct and its history, from the database."""
