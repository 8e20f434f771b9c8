"""`counterproof audit`: rechecks a bundle. Nothing here needs Django, a database or the network."""
