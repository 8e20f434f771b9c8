from evalsite.audit.models.log import LogEntry
from evalsite.audit.models.review import CaseNote, NoteKind, SampledCase

__all__ = ["CaseNote", "LogEntry", "NoteKind", "SampledCase"]
