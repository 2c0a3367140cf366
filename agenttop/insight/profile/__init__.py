"""Why a run cost what it did, and what it would have cost otherwise."""
