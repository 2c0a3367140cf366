"""This package keeps the session on show current. `monitor` runs the thread, and posts each `frame` to the screen."""
