"""The app, its screens and the key map: wiring only."""
