"""Starting and watching training runs."""
