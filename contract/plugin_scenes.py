"""The scenes in which the plugin is installed. Each is a user's visit with checks of its own, and is not simulated."""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from contract import compare
from contract.api import serving
from contract.client import Client, Terminal
from contract.director import Director
from contract.home import Home
from contract.ledger import Json, Ledger
from contract.scenes import SCENES
from contract.script import MAIN, Answer, Hold, Order, Read, Role, Scene, Spawn

_ORDER = "the user ordered this work to stop"
_MOST_TOKENS = 100
_SETTLE_SECONDS = 2
_PLAIN = replace(SCENES["stop"], prepare=(), told=(), at_terminal=False)
_GREETING = replace(_PLAIN, main=Role(name=MAIN, type=MAIN, steps=(Answer("Good evening."),)))


class Visit:
    """A visit is one user's time in a scratch home, with Claude Code on the PATH."""

    def __init__(self, program: Path, home: Home) -> None:
        self.home = home
        self.program = program
        home.furnish(_PLAIN)
        programs = home.path / "bin"
        programs.mkdir()
        (programs / "claude").symlink_to(program)
        self._path = f"{programs}{os.pathsep}{os.defpath}"

    def agenttop(self, *arguments: str) -> str:
        return self.home.run(sys.executable, "-m", "agenttop", *arguments, PATH=self._path)

    def tree(self) -> Json:
        return dict(json.loads(self.agenttop("tree", "--json")))

    def faults(self) -> list[str]:
        """Return the faults that `doctor` finds."""
        return list(json.loads(self.agenttop("doctor", "--json"))["faults"])

    @contextmanager
    def playing(self, scene: Scene) -> Iterator[tuple[Client, Director, Ledger]]:
        ledger = Ledger()
        director = Director(scene, str(self.home.project), ledger, stop=lambda agent: self.agenttop("stop", agent))
        with serving(director, ledger.faults) as address:
            yield Client(program=str(self.program), home=self.home, address=address), director, ledger

    def play(self, scene: Scene) -> Ledger:
        with self.playing(scene) as (client, director, ledger):
            client.perform(scene, lambda: director.is_over)
        return ledger

    def plugin_file(self, name: str) -> Path:
        (path,) = self.home.path.glob(f".local/share/agenttop/plugins/*/hooks/{name}")
        return path


def _hung_branch() -> Scene:
    """The leaf's request is answered only once the main conversation has finished, which waits for its branch."""
    leaf_steps = (Read("rota.txt"), Order("branch"), Hold(MAIN))
    leaf = Role(name="leaf", type="reader", steps=leaf_steps, status="stopped")
    branch = Role(name="branch", type="deputy", steps=(Spawn((leaf,)), Read("rota.txt")), status="stopped", why=_ORDER)
    sibling = Role(name="sibling", type="reader", steps=(Read("rota.txt"), Answer("All is well.")))
    main = Role(name=MAIN, type=MAIN, steps=(Spawn((branch, sibling)), Answer("The branch was stopped.")))
    return replace(_PLAIN, main=main, at_terminal=True)


def _in_use(visit: Visit) -> Iterator[str]:
    """Stop an agent that hangs in a request, and then use `/top` and the skill."""
    visit.agenttop("install")
    scene = _hung_branch()
    with visit.playing(scene) as (client, director, ledger):
        terminal = client.open_terminal(scene.main, lambda: director.is_over)
        yield from _told_once(ledger)
        yield from compare.with_statuses(scene, visit.home.reports())
        yield from _top(terminal, ledger)
        terminal.enter("/agenttop:tune")
        terminal.watch(lambda: "$ agenttop lint" in ledger.heard_by_main, "send the skill's text")
        client.leave(terminal)
    yield from ledger.faults
    if "profile of this session" not in ledger.heard_by_main or "deputy" not in ledger.heard_by_main.split("$ ")[-2]:
        yield "the skill did not give Claude this session's profile"
    yield from visit.faults()


def _top(terminal: Terminal, ledger: Ledger) -> Iterator[str]:
    requests = len(ledger.bills)
    terminal.enter("/top")
    terminal.await_text("Agents", "show agenttop's screen")
    terminal.press("q")
    terminal.await_text("❯", "take its terminal back")
    time.sleep(_SETTLE_SECONDS)  # It drops the keys that come while it does so.
    if len(ledger.bills) != requests:
        yield "/top cost a request"


def _told_once(ledger: Ledger) -> Iterator[str]:
    reports = ledger.heard_by_main.split("<task-id>")
    of_branch = [report for report in reports if report.startswith(ledger.ids["branch"])]
    if not of_branch or _ORDER not in of_branch[0]:
        yield "the parent was not told that the user stopped the branch"
    if "agenttop guard stopped" in ledger.heard_by_main:
        yield "the parent was told by the guard as well"


def _in_the_foreground(visit: Visit) -> Iterator[str]:
    """Stop a branch that its parent waits for. Then run another session, while that order is still on file."""
    visit.agenttop("install")
    hung = Role(name="hung", type="reader", steps=(Read("rota.txt"), Order(MAIN), Hold(MAIN)), status="stopped")
    scene = replace(_PLAIN, main=Role(name=MAIN, type=MAIN, steps=(Spawn((hung,)), Answer("It was stopped."))))
    with visit.playing(scene) as (client, director, ledger):
        ledger.ids[MAIN] = MAIN  # The API never learns the id of an agent that works in the foreground.
        client.perform(scene, lambda: director.is_over)
    yield from compare.with_statuses(scene, visit.home.reports())
    if _ORDER not in ledger.heard_by_main:
        yield "a parent in the foreground was not told that the user stopped the branch"
    yield from visit.faults()

    events = visit.home.path / "events"
    program = visit.plugin_file("program.js")
    noting = json.dumps(["sh", "-c", f'tee -a "{events}" | "$@"', "sh"])
    program.write_text(program.read_text().replace("[", f"[...{noting}, ", 1))
    reader = Role(name="reader", type="reader", steps=(Read("rota.txt"), Answer("Ada is first.")))
    visit.play(replace(_PLAIN, main=Role(name=MAIN, type=MAIN, steps=(Spawn((reader,)), Answer("Ada it is.")))))
    if '"agent_id"' in events.read_text():
        yield "another session's order made the plugin start Python for an agent"


def _with_guard(visit: Visit) -> Iterator[str]:
    """The guard and the plugin race to stop one branch, and only one of them says so."""
    visit.agenttop("install")
    visit.agenttop("guard", "install")
    ledger = visit.play(SCENES["stop"])
    yield from _told_once(ledger)
    yield from compare.with_statuses(SCENES["stop"], visit.home.reports())
    yield from visit.faults()


def _upkeep(visit: Visit) -> Iterator[str]:
    """Install, upgrade, lose agenttop, meet another API, and uninstall."""
    bare = _first_prompt_tokens(visit.play(_GREETING))
    visit.agenttop("install")
    relay = visit.plugin_file("relay.js")
    shipped = relay.read_text()
    relay.write_text(f"{shipped}// An older release.\n")
    added = _first_prompt_tokens(visit.play(_GREETING)) - bare
    if not 0 < added < _MOST_TOKENS:
        yield f"the plugin adds {added} tokens to a context"
    if relay.read_text() != shipped:
        yield "a session's start did not bring the plugin up to date"

    program = visit.plugin_file("program.js")
    program.write_text(program.read_text().replace(sys.executable, "/gone/python"))
    yield from _works_as_before(visit, "agenttop has gone", fault="/gone/python")
    visit.agenttop("install")
    relay.write_text(shipped.replace("$.session.info()", "$.session.noSuchCall()"))
    yield from _works_as_before(visit, "the API has changed", fault="did not run in the newest session")

    visit.agenttop("uninstall")
    yield from _leftovers(visit.home)
    if _first_prompt_tokens(visit.play(_GREETING)) != bare:
        yield "after the uninstall, a context is not what it was before the install"


def _kept(visit: Visit) -> Iterator[str]:
    """Sessions that no command has read are in the history once they end, under `claude -p` and at a terminal."""
    visit.agenttop("install")
    billed = 0
    for at_terminal in (False, True):
        billed += len(visit.play(replace(_GREETING, at_terminal=at_terminal)).bills)
        shutil.rmtree(visit.home.config / "projects")
        kept = json.loads(visit.agenttop("usage", "--all", "--json"))["total"]["requests"]
        if kept != billed:
            yield f"the history has {kept} of {billed} requests"


def _first_prompt_tokens(ledger: Ledger) -> int:
    return ledger.bills[0].tokens["cache_write_1h"]


def _works_as_before(visit: Visit, trouble: str, fault: str) -> Iterator[str]:
    reader = Role(name="reader", type="reader", steps=(Read("rota.txt"), Answer("Ada is first.")))
    scene = replace(_PLAIN, main=Role(name=MAIN, type=MAIN, steps=(Spawn((reader,)), Answer("Ada it is."))))
    yield from visit.play(scene).faults
    for difference in compare.with_script(scene, visit.home.reports()):
        yield f"when {trouble}, {difference}"
    if not any(fault in found for found in visit.faults()):
        yield f"when {trouble}, doctor does not say so"


def _leftovers(home: Home) -> Iterator[str]:
    for path in (home.config / "settings.json", *home.config.glob("plugins/*.json")):
        if "agenttop" in path.read_text():
            yield f"after the uninstall, {path} still names agenttop"
    for folder in (".local/share/agenttop/plugins", ".local/state/agenttop/plugin"):
        if (home.path / folder).exists():
            yield f"after the uninstall, ~/{folder} is still there"


# Each yields what went wrong.
PLUGIN_SCENES: dict[str, Callable[[Visit], Iterator[str]]] = {
    "plugin": _in_use,
    "foreground": _in_the_foreground,
    "with-guard": _with_guard,
    "upkeep": _upkeep,
    "kept": _kept,
}
