"""The usage report adds up spend across sessions."""
