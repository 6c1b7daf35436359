"""The command line. Commands import Qt and torch only when they use them; `application` lists the commands."""
