"""What may truthfully be said of a soccer match, and when."""
