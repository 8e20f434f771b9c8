"""The bundle as files: its tables, its hashes, and reading and writing them. It needs no Django."""
