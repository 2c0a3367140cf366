"""Each rule looks for one kind of trouble in a run."""
