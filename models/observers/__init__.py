"""The cheap observers that watch all the time: motion, cuts, a detector and body pose."""
