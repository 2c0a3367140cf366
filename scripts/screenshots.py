"""Rebuilds screenshots/ from the demo."""

from __future__ import annotations

import asyncio
import os
import re
import tempfile
from pathlib import Path

from scripts.still import demo_at, press

FOLDER = Path(__file__).resolve().parent.parent / "screenshots"
# Name: seconds into the demo, size, keys.
SHOTS = {
    "main": (24, (80, 24), "j j j j j j j"),
    "profile": (80, (80, 24), "dollar_sign"),
    "profile-wide": (80, (160, 45), "dollar_sign"),
    "trace": (80, (80, 24), "slash 2 8 1 4 enter v"),
    "files": (80, (80, 24), "F"),
    "asking": (42, (80, 24), "j j j a"),
    "wide": (24, (160, 45), "j j j t"),
    "small": (24, (50, 15), "j j j"),
    "result": (80, (80, 24), "j r enter"),
    "tokens": (80, (80, 24), "j j j t enter"),
    "types": (24, (80, 24), "tab j j"),
    "by-depth-light": (24, (80, 24), "T j j j j d"),
    "problem": (80, (80, 24), "exclamation_mark"),
    "find": (80, (80, 24), "slash p o o l enter n n n"),
    "timeline": (80, (80, 24), "w j j j"),
    "replay": (80, (80, 24), "R greater_than_sign greater_than_sign greater_than_sign greater_than_sign"),
    "sessions": (42, (80, 24), "s"),
    "help": (24, (80, 24), "question_mark"),
}


async def shoot(name: str, seconds: float, size: tuple[int, int], keys: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        app = demo_at(Path(home).resolve(), seconds)
        async with app.run_test(size=size) as pilot:
            await press(pilot, *keys.split())
            svg = app.export_screenshot(simplify=True)
    # Viewing a screenshot should fetch nothing.
    (FOLDER / f"{name}.svg").write_text(re.sub(r"@font-face\s*\{.*?\}", "", svg, flags=re.S), encoding="utf-8")


if __name__ == "__main__":
    os.environ.pop("NO_COLOR", None)
    for old in FOLDER.glob("*.svg"):
        old.unlink()
    for name, shot in SHOTS.items():
        asyncio.run(shoot(name, *shot))
