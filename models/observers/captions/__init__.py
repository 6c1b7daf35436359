"""The small model's own descriptions, for what no playbook tells."""
