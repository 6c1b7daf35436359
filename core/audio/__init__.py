"""Sound as arrays: decoding, fitting speech to a track, and mixing."""
