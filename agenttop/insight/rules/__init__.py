"""The findings about a run."""
