"""The small model's drafts, taken apart and checked detail by detail."""
