"""Check: claims become facts only if other frames bear them out."""
