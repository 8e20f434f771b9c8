"""Its three tables are defined with the campaign's."""
