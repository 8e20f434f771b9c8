"""The processes that take jobs, run them, store what they found, and replace each other when lost."""
