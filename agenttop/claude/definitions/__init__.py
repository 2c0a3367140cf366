"""Agent definitions and settings."""
