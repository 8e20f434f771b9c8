"""Reviewing a campaign in the browser: flags, comments, samples, rechecks, sign-offs and the timeline."""
