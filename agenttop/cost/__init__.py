"""This package prices responses, and sees that each is counted once."""
