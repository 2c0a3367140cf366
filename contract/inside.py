"""The first process in the isolation, and the only way to Claude Code. Reads a plan, and prints the outcome."""

from __future__ import annotations

import subprocess
import sys

import msgspec

from contract import walls
from contract.api import serving
from contract.client import Client
from contract.director import Director
from contract.home import Home, Stuck
from contract.ledger import Outcome
from contract.plugin_scenes import PLUGIN_SCENES, Visit
from contract.sandbox import NOT_ISOLATED, Plan
from contract.scenes import SCENES
from contract.script import Scene
from contract.subscriber_scenes import SUBSCRIBER_SCENES

_VISITS = PLUGIN_SCENES | SUBSCRIBER_SCENES


def main() -> None:
    plan = msgspec.json.decode(sys.stdin.buffer.read(), type=Plan)
    try:
        walls.build(plan)
        gaps = list(walls.gaps(plan))
    except OSError as error:
        gaps = [str(error)]
    if gaps:
        print("; ".join(gaps), file=sys.stderr)
        sys.exit(NOT_ISOLATED)
    if plan.scene in _VISITS:
        outcome = _visit(plan.scene, Home(walls.HOME))
    else:
        outcome = _play(SCENES[plan.scene], Home(walls.HOME))
    sys.stdout.buffer.write(msgspec.json.encode(outcome))


def _visit(name: str, home: Home) -> Outcome:
    outcome = Outcome()
    try:
        for fault in _VISITS[name](Visit(walls.PROGRAM, home)):
            outcome.ledger.faults.append(fault)
    except (Stuck, subprocess.TimeoutExpired) as error:
        outcome.ledger.faults.append(str(error))
    return outcome


def _play(scene: Scene, home: Home) -> Outcome:
    outcome = Outcome()
    faults = outcome.ledger.faults
    director = Director(scene, str(home.project), outcome.ledger, stop=lambda agent: home.agenttop("stop", agent))
    home.furnish(scene)
    try:
        if scene.in_git:
            home.commit()
        for command in scene.prepare:
            home.agenttop(*command)
        with serving(director, faults) as address:
            Client(program=str(walls.PROGRAM), home=home, address=address).perform(scene, lambda: director.is_over)
        outcome.ledger.kinds_written = home.kinds_written()
        outcome.reports = home.reports()
    except (Stuck, subprocess.TimeoutExpired) as error:
        faults.append(f"{error} (the script had come to: {director.progress()})")
    return outcome


if __name__ == "__main__":
    main()
