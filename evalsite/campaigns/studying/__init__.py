"""A campaign's study: running it, and what it found."""
