"""Agents in each other's way."""

RULES = ()
