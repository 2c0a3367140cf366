"""These tools work before a run: the type graph, lint, the forecast and the recipes."""
