"""Wording and layout that the screen and the printed commands share. No Textual."""
