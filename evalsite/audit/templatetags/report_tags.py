from evalsite.audit.reporting.tags import register

__all__ = ["register"]
