"""The simulator writes transcripts for the demo, the tests and the benchmarks."""
