"""Questions about a run, one a file. Pure functions of the model."""
