"""Many sessions at once, reduced to their figures."""
