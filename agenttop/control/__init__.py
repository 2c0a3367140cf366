"""This package holds all that runs inside Claude Code or acts on a run."""
