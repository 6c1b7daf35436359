"""The Export dialog, and all that it makes."""
