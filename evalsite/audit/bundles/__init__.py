"""The bundle. Its format and its reader need no database; `exporting` and `importing` do."""
