"""`python -m commentary_studio.app`, which is how workers are started."""

from commentary_studio.app.entry import main

main()
