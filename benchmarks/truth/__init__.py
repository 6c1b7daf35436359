"""Measures how much of the commentary on unedited video is true, and whether it names what happens."""
