"""The pages on which an evaluator builds a draft and launches it."""
