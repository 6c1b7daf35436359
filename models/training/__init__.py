"""One training loop, and a recipe for each kind of model."""
