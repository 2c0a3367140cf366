"""This package turns the rows of a session's transcripts into a `Session`."""
