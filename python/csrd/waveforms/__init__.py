"""Modulation classes, their constellations and their parameters."""
