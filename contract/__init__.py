"""Holds agenttop, and its simulator, to the real Claude Code. See docs/contract.md."""
