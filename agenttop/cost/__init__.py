"""Prices, and the one count of a response."""
