"""Between a campaign and its blinded study: what readers get, and what their answers change."""
