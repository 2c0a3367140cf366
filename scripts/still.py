"""The app on a stopped clock, driven by keys: for snapshots, screenshots and benchmarks."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from textual.pilot import Pilot

from agenttop.demo.story import write_demo
from agenttop.tui.app import AgentTop
from agenttop.world import World

START = datetime(2026, 12, 14, 9, 30, tzinfo=UTC).timestamp()


def still_world(home: Path, project: Path, now: float) -> World:
    """Every registered process counts as alive."""
    return World(
        claude_dir=home / ".claude",
        folder=project,
        home=home,
        managed=home / "managed",
        clock=lambda: now,
        zone=UTC,
        state=str(home / ".local" / "state" / "agenttop"),
        probe=lambda _: True,
    )


def demo_at(home: Path, seconds: float) -> AgentTop:
    script = write_demo(home, START)
    script.play(START + seconds)
    return AgentTop(still_world(home, script.project, START + seconds), home / "preferences")


async def until(condition: Callable[[], object], seconds: float = 20) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the screen never came to the state that was waited for")
        await asyncio.sleep(0.01)


async def press(pilot: Pilot[None], *keys: str) -> None:
    """Press each key once the screen has caught up, and wait for it again after the last."""
    app = pilot.app
    assert isinstance(app, AgentTop)
    await until(lambda: app.main.frame and app.main.frame.progress is None)
    for key in (None, *keys):
        if key:
            await pilot.press(key)
        await until(app.monitor.is_idle)
        await pilot.pause()
        await until(lambda: all(worker.is_finished for worker in app.workers))
        await pilot.pause()
