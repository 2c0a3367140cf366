"""Words the notice of an idle session's cache. The status line uses it, so it imports nothing."""


def cold_cache_notice(seconds_left: float, extra_cost: str) -> str:
    """Say when the cache goes cold, and how much more the next request then costs."""
    if seconds_left <= 0:
        return f"cache cold: +{extra_cost} to go on"
    minutes = int(seconds_left // 60) or "<1"
    return f"cache cold in {minutes}m: +{extra_cost}"
