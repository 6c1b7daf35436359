"""Questions for the user. None of them changes a project."""
