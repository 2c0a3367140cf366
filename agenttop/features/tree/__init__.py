"""The tree shows one session's agents, as rows, as a timeline and as JSON."""
