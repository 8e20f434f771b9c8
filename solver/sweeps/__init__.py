"""The records of epsilon sweeps, and their audit. `solver.evaluation.sweeping` runs them."""
