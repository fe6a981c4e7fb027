"""The stages of the blind analyser."""
