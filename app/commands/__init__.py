"""What the menus do: ask the user first, then make an edit."""
