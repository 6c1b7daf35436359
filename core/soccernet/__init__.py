"""Soccer matches: their actions, SoccerNet's files, and what may truthfully be said of them."""
