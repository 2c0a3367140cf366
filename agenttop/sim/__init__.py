"""Writes transcripts as Claude Code does, for the demo, the tests and the benchmarks."""
