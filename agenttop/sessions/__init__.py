"""This package finds, reads, caches and follows sessions.

Start with `repository`, which opens one session, or `all_sessions`, which opens many. Both use a `reader` for each
session. `cached_session` explains when the copy in the `store` is still current, so that no transcript is read.
"""
