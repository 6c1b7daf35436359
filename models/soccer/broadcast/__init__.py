"""Soccer from a broadcast: finding its actions, and commenting on them."""
