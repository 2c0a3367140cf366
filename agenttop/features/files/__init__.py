"""The files report says who read and changed each file."""
