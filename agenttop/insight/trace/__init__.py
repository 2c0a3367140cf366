"""Where words came from: the way of a phrase through the agents, and the claims that have no source."""
