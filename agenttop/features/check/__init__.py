"""The check tells a CI job whether a run broke a limit."""
