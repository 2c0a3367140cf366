"""`agenttop demo`."""

from __future__ import annotations

import tempfile
import threading
import time
from pathlib import Path

import click

from agenttop.cli.common import place_options, world_of
from agenttop.cli.watch import has_terminal, run_screen, screen_options
from agenttop.sim.demo import write_demo
from agenttop.sim.script import Script
from agenttop.world import World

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
    with tempfile.TemporaryDirectory(prefix="agenttop-demo-") as folder:
        home = Path(folder).resolve()
        script = write_demo(home, time.time() - (_HEAD_START if has_terminal() else _RUN_SECONDS))
        if not has_terminal():
            from agenttop.cli.tree import tree

            script.play()
            ctx.invoke(tree, budget=budget, ignore=ignore, config_dir=str(script.config), project=str(script.project))
            return
        stop = threading.Event()
        player = threading.Thread(target=_play, args=(script, stop), daemon=True)
        player.start()
        try:
            world = World(script.config, script.project, home, home / "managed", options=world_of(None, None).options)
            run_screen(world, None, budget, bell, ignore)
        finally:
            stop.set()
            player.join()


def _play(script: Script, stop: threading.Event) -> None:
    while (due := script.play(time.time())) is not None and not stop.wait(due - time.time()):
        pass
