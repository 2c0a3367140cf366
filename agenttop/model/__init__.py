"""The model is the plain data that the reader, the commands and the screen share.

It does no I/O. Start with `session.py`. A session holds agents (`agent.py`), and an agent holds entries (`entry.py`)
and billed requests (`usage.py`). Texts stay on disk (`text.py`). Times are seconds since the epoch, and costs are US
dollars.
"""
