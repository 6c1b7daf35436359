"""The built-in writer, which puts checked details into words by rule."""
