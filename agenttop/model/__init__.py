"""Plain data, shared by the reader, the commands and the screen. No I/O."""
