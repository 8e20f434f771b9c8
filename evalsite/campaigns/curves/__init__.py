"""Asking for sweeps at other radii, running them, and storing what they find."""
