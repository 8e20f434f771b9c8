"""Epsilon sweeps: their records, running them, and their audit. They change no state."""
