"""Tell: facts become a sentence. It adds no fact."""
