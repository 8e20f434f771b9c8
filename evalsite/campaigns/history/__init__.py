"""A campaign's hash-chained log, and the part of it that reviewers write."""
