"""The trace says where a phrase or a claim came from."""
