"""Articulated people with a closed skin, and the ways they move."""
