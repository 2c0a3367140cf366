"""The hook that refuses a spawn. It starts on every spawn, so it imports as little as it can."""
