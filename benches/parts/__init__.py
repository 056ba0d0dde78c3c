"""The parts of figures.py. Each has a `measure`, which gives tables."""
