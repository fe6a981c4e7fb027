"""Configs, and the plans drawn from them."""
