"""A folder for each feature, with its commands, panels and dialogs. No feature imports another."""
