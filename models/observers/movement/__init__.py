"""Following people, animals and vehicles, and telling when they come, go, bend or fall."""
