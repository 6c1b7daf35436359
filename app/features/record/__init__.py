"""Recording, importing, playing and transcribing takes."""
