"""The CSPB machine-learning challenge: blind analysis and its scoring."""
