"""English: word forms, taking a sentence apart into details, and putting one together."""
