"""Printed tables. They need rich, which JSON does not wait for."""
