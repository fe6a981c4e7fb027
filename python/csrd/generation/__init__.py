"""Runs that generate, resume, repair and pack datasets."""
