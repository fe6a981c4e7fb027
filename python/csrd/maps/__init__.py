"""Maps for ray tracing: OpenStreetMap imports and synthetic towns."""
