"""Keeps a session current: the file watcher and the reader thread."""
