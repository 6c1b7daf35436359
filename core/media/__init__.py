"""Reading and drawing video."""
