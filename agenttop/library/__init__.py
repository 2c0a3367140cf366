"""The one way to list, open and follow sessions."""
