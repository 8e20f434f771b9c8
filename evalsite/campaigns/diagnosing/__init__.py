"""The page of signs that a campaign's attacks are failing, and each one's remedy."""
