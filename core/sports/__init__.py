"""Matches of any sport: their rules, marks and story, and the lines that tell them."""
