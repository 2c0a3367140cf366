"""Before a run: the graph of types, lint, forecasts and recipes."""
