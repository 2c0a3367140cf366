"""What the inspector says: model data in, rich renderables out."""
