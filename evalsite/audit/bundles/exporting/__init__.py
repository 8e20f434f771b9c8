"""From the database to a bundle."""
