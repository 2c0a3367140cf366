"""The profiler says why a run cost what it did, and what would make it cheaper."""
