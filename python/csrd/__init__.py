"""Labelled radio datasets for machine learning, generated with GNU Radio."""

__version__ = "0.1.0"
