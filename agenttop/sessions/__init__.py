"""This package finds, reads, caches and follows sessions."""
