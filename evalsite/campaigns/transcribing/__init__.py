"""A campaign's rows as a bundle's records, and the hashes by which its log commits to them."""
