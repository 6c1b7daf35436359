"""Commentary, projects, formats and media, with no Qt and no torch. Private."""
