"""Correcting what a machine wrote."""
