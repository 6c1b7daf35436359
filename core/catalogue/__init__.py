"""The pretrained models: their names, their downloads and the room that they take."""
