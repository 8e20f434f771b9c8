"""Care of what an installation holds: backups, and archiving and deleting campaigns."""
