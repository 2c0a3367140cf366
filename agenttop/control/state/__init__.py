"""These modules keep the small files that hooks share. They import only the standard library."""
