"""One widget a file. Each is handed model data and reads no file."""
