"""Signs that an attack is failing, rather than a defence holding. Diagnostics change no case's state."""

from solver.diagnostics.diagnosis import Check, Culprit, Diagnosis, Remedy, Sign, Verdict

__all__ = ["Check", "Culprit", "Diagnosis", "Remedy", "Sign", "Verdict"]
