"""Each folder here is one feature, with its analysis, its rows, its JSON and its command."""
