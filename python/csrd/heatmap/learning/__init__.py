"""Samples, splits, metrics and baselines for learning from heatmaps."""
