"""Readers who are not on the team: a panel's participants, and raters who work in another tool."""
