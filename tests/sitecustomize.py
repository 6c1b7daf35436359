"""Python runs this as it starts, in each child of a test that uses the `scripted` fixture."""

from scripted import add_to_catalogue

add_to_catalogue()
