"""This package uses a subscription's limits as a measure: what a dollar takes of them, and when they will be full."""
