"""The guard is a hook that enforces limits and stop orders."""
