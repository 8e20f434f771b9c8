"""The pages of what a study found, and of how it was run."""
