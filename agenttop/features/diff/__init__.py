"""The diff compares two runs."""
