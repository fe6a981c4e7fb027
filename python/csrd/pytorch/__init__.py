"""PyTorch datasets, of stored recordings and of endless generation."""
