"""The installers edit the user's settings files."""
