"""Scores for detectors and classifiers. Needs neither GNU Radio nor PyTorch."""
