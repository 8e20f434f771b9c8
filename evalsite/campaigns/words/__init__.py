"""Figures in plain sentences. They need no database, so an audit can write them again."""
