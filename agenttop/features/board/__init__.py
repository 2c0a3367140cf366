"""The board lists every session and how it stands."""
