"""A run as a report or a trace."""
