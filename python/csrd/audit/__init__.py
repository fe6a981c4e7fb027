"""Checks that a dataset is whole, and that its labels are true of its samples."""
