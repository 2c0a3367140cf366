"""Tells an installation that stays from one that `uvx` or `pipx run` made in a cache, which gets pruned."""

from __future__ import annotations

import re
from pathlib import Path

_UV_BUCKET = re.compile(r"(archive|environments)-v\d+")


def is_in_a_cache(scripts_folder: Path) -> bool:
    """Only the folders above the environment count, since uv tags every environment that it makes as a cache."""
    above = scripts_folder.parent.parents
    return any(_UV_BUCKET.fullmatch(folder.name) or _is_tagged(folder) for folder in above)


def _is_tagged(folder: Path) -> bool:
    try:
        return (folder / "CACHEDIR.TAG").is_file()
    except OSError:
        return False
