"""`python -m commentary_studio.app`, which is how workers are started."""

from commentary_studio.app.entry import main

if __name__ == "__main__":
    main()
