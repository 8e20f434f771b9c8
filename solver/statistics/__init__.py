"""From case states to the figures of a report."""
