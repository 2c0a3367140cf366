"""Small files that the hooks, the commands and the screen share. Hooks import this first, so it needs no library."""
