"""Preferences, keys, models and the check of this computer, which span the features."""
