"""Whether a change kept its label. Nothing here is ever given the system under evaluation."""
