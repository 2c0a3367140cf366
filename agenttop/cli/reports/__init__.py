"""Printed tables, which JSON does not wait for."""
