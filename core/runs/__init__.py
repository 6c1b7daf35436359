"""What a training run is given and what it leaves, with no torch."""
