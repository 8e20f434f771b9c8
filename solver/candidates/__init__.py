"""Reading the candidates that another tool made. Nothing is rounded, clipped or projected: the referee gets what
the file holds, or the file is refused."""

from solver.candidates.reading import CandidateFile, Imported, read_candidates

__all__ = ["CandidateFile", "Imported", "read_candidates"]
