"""What all jobs share: their progress, their results and their cancelling."""
