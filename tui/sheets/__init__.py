"""What each report on the screen says. They are made off the event loop, and may read transcripts."""
