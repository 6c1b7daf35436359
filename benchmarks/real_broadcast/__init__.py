"""A real soccer broadcast, told from end to end."""
