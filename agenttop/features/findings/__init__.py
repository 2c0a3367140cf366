"""Findings are the warnings and notes about a run."""
