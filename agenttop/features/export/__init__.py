"""The exports write a run as a Markdown report or an OpenTelemetry trace."""
