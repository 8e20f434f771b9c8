"""A campaign's figures, added up by the database, for its pages and its report alike."""
