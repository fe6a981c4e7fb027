"""The generator flowgraph and the code that runs it."""
