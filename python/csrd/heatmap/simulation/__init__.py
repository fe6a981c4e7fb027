"""Simulates scenes, and what a sounder, a lidar and a camera record of them."""
