"""Recordings as a dataset for machine learning."""
