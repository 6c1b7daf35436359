"""Matches: opening them, finding and marking their actions, and their commentary."""
