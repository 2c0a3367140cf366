"""The only place with a colour in it."""
