"""These modules write the inspector's pages. They take model data and return blocks of text."""
