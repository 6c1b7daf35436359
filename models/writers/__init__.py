"""What turns a line request into candidate lines."""
