"""What a study found. `figures.study.loading` gets its evidence from the database, and an audit from a bundle."""
