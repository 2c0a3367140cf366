"""Who read and changed which files."""
