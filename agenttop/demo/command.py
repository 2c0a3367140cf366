"""`agenttop demo` plays a simulated run in a temporary folder."""

from __future__ import annotations

import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from agenttop.cli.common import IN_DEMO, fail, place_options, world_of
from agenttop.demo.script import Script
from agenttop.demo.story import write_demo
from agenttop.tui.command import has_terminal, screen_for, screen_options
from agenttop.world import World

if TYPE_CHECKING:
    from textual.app import App

_HEAD_START = 2.0  # So that the first frame has something in it.
_RUN_SECONDS = 90.0


@click.command()
@screen_options
@place_options
@click.pass_context
def demo(
    ctx: click.Context, /, budget: float | None, bell: bool | None, ignore: tuple[str, ...], **_: str | None
) -> None:
    """Watch a simulated run. It touches none of your files."""
    with _writing():
        scratch = tempfile.TemporaryDirectory(prefix="agenttop-demo-")
    with scratch as folder:
        home = Path(folder).resolve()
        with _writing():
            if has_terminal():
                script = write_demo(home, time.time() - _HEAD_START)
                script.play(until=time.time())
            else:
                script = write_demo(home, time.time() - _RUN_SECONDS)
                script.play()
        if not has_terminal():
            from agenttop.features.tree.command import tree

            ctx.meta[IN_DEMO] = True
            ctx.invoke(tree, budget=budget, ignore=ignore, config_dir=str(script.config), project=str(script.project))
            return
        world = World(
            claude_dir=script.config,
            folder=script.project,
            home=home,
            managed=home / "managed",
            options=world_of(None, None).options,
            is_demo=True,
        )
        app = screen_for(world, None, budget, bell, ignore)
        _run_while_playing(app, script)
        sys.exit(app.return_code or 0)


def _run_while_playing(app: App[Any], script: Script) -> None:
    """Show the screen while a thread makes the script's writes, each when it is due."""
    stop = threading.Event()
    failures: list[OSError] = []

    def play() -> None:
        try:
            while True:
                due = script.play(time.time())
                if due is None or stop.wait(due - time.time()):
                    return
        except OSError as error:
            failures.append(error)
            app.exit()

    player = threading.Thread(target=play, daemon=True)
    app.call_later(player.start)
    try:
        app.run()
    finally:
        stop.set()
        if player.is_alive():
            player.join()
    if failures:
        _give_up(failures[0])


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        _give_up(error)


def _give_up(error: OSError) -> NoReturn:
    fail(f"the demo cannot write to its temporary folder (TMPDIR chooses another): {error.strerror or error}")
