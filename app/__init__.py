"""The window and the command line. Private."""
