"""More work on a finished campaign: reruns, and batch folders going out and coming in."""
