"""The parts of `counterproof run`."""
