"""From a transcript's rows to a session."""
