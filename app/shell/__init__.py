"""The main window and its menus, and the wiring that joins the features."""
