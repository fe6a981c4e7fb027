"""Labels voxels from a capture's files alone."""
