"""These modules find the command that was asked for, and hold what the commands share."""
