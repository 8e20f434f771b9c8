"""The demo: a small network trained on real digits at first start, and campaigns against it."""
