from evalsite.audit.models.log import LogEntry

__all__ = ["LogEntry"]
