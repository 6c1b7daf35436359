"""Live input: cameras, screens and streams, and recording them."""
