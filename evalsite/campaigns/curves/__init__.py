"""Accuracy against epsilon, with the sweeps that narrow it, and failure against strength."""

from evalsite.campaigns.curves.figures import cost_of, curves_of

__all__ = ["cost_of", "curves_of"]
