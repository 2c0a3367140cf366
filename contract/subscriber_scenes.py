"""In these scenes a branch is paused while its sibling finishes, and a crew waits out a subscriber's limit."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from agenttop.control.state import limits
from contract import compare
from contract.api import serving
from contract.client import Client, Terminal
from contract.director import Director
from contract.ledger import Json, Ledger
from contract.plugin_scenes import Visit
from contract.scenes import SCENES
from contract.script import MAIN, Answer, Order, Read, Role, Scene, Spawn, Step
from contract.window import Window

_CREW = ("first hand", "second hand", "third hand", "fourth hand")
_READS = 6
_WINDOW_SECONDS = 35
# Claude Code ends an agent that makes no progress. Its patience is cut short here, so that each hold outlasts it.
_STALL_SECONDS = 10
_RELOAD_SECONDS = 3  # Claude Code has noticed new settings after this long.
_PAUSE_AT = ("guard", "install", "--pause-at", "90")
_ROTA = Read("rota.txt")


def _role(name: str, agent_type: str, *steps: Step) -> Role:
    return Role(name=name, type=agent_type, steps=(*steps, Answer(f"All is well, says {name}.")))


def _scene() -> Scene:
    """Here an `Order` is a pause. The sibling gives it too, so that it works on only once the pause stands."""
    leaf = _role("leaf", "reader", Order("branch"), _ROTA, _ROTA)
    branch = _role("branch", "deputy", Spawn((leaf,)), _ROTA)
    sibling = _role("sibling", "reader", Order("branch", after="leaf"), _ROTA)
    crew = tuple(_role(name, "reader", *[_ROTA] * _READS) for name in _CREW)
    main = _role(MAIN, MAIN, Spawn((branch, sibling)), Spawn(crew))
    return replace(SCENES["stop"], prepare=(), told=(), at_terminal=True, main=main)


@dataclass(frozen=True)
class _Watch:
    """This is the user, who looks at the terminal and at what agenttop says."""

    visit: Visit
    terminal: Terminal
    ledger: Ledger

    def agents(self) -> dict[str, Json]:
        return {agent["description"]: agent for agent in self.visit.tree()["agents"]}

    def await_statuses(self, wanted: dict[str, str], aim: str) -> None:
        def has_them() -> bool:
            if not all(self.requests_of(name) for name in wanted):
                return False
            agents = self.agents()
            return all(name in agents and agents[name]["status"] == status for name, status in wanted.items())

        self.terminal.watch(has_them, aim)

    def let_pass(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        self.terminal.watch(lambda: time.monotonic() > until, "stay open")

    def requests_of(self, *names: str) -> int:
        return sum(bill.role in names for bill in self.ledger.bills)


def _pause_a_branch(watch: _Watch) -> Iterator[str]:
    watch.await_statuses({"leaf": "paused", "sibling": "done"}, "hold the leaf while its sibling finished")
    requests = watch.requests_of("leaf")
    watch.let_pass(1.5 * _STALL_SECONDS)
    if watch.requests_of("leaf") != requests or watch.agents()["leaf"]["status"] != "paused":
        yield "the leaf did not stay paused"
    if not watch.terminal.has_shown("paused: agenttop pause"):
        yield "Claude Code did not show who is paused"


def _wait_out_the_window(watch: _Watch, window: Window) -> Iterator[str]:
    watch.await_statuses(dict.fromkeys(_CREW, "paused"), "hold the crew for the limit")
    requests = watch.requests_of(*_CREW)
    watch.let_pass(window.resets_at - time.time() - 1)
    if window.is_nearly_full and watch.requests_of(*_CREW) != requests:
        yield "the crew went on before the reset"
    if not watch.terminal.has_shown("paused until 5h resets"):
        yield "Claude Code did not show that agents wait for the limit"


def _readings_were_kept(visit: Visit, window: Window) -> Iterator[str]:
    """Points are learnt from readings that have both the window and the session's dollars."""
    readings = limits.history(str(visit.home.path / ".local/state/agenttop"), str(visit.home.config))
    windows = {(reading.percent, reading.resets_at) for reading in readings}
    if (window.fullest_percent, window.resets_at) not in windows:
        yield f"no reading has the nearly full window and its reset: {sorted(windows)}"
    dollars = [reading.dollars or 0 for reading in readings]
    if not dollars or dollars[-1] <= dollars[0]:
        yield f"the readings' dollars do not rise with the session's: {dollars}"


def _play(visit: Visit) -> Iterator[str]:
    scene = _scene()
    ledger = Ledger()
    director = Director(scene, str(visit.home.project), ledger, stop=lambda agent: visit.agenttop("pause", agent))

    def is_crew_at_work() -> bool:
        return any(bill.role in _CREW for bill in ledger.bills)

    window = Window(fills_when=is_crew_at_work, seconds=_WINDOW_SECONDS, requests_left=4 * len(_CREW))
    with serving(director, ledger.faults, window) as address:
        login = {
            "ANTHROPIC_API_KEY": "",
            "CLAUDE_CODE_OAUTH_TOKEN": "no-token",
            "CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS": str(_STALL_SECONDS * 1000),
        }
        client = Client(program=str(visit.program), home=visit.home, address=address, more_variables=login)
        watch = _Watch(visit, client.start_terminal(scene.main), ledger)
        yield from _pause_a_branch(watch)
        visit.agenttop(*_PAUSE_AT)
        watch.let_pass(_RELOAD_SECONDS)
        visit.agenttop("pause", ledger.ids["branch"], "--lift")
        yield from _wait_out_the_window(watch, window)
        watch.terminal.watch(lambda: director.is_over, "finish the scene")
        client.leave(watch.terminal)
    yield from ledger.faults
    yield from _readings_were_kept(visit, window)
    if window.refused:
        yield f"the limit refused {window.refused} requests"
    yield from compare.with_script(scene, visit.home.reports())


def _with_the_guard_alone(visit: Visit) -> Iterator[str]:
    visit.agenttop("statusline", "install")
    visit.agenttop(*_PAUSE_AT)
    yield from _play(visit)


def _with_the_plugin(visit: Visit) -> Iterator[str]:
    """The plugin alone holds the branch. The guard joins it for the limit."""
    visit.agenttop("install")
    yield from _play(visit)


# Each yields what went wrong.
SUBSCRIBER_SCENES: dict[str, Callable[[Visit], Iterator[str]]] = {
    "subscriber": _with_the_guard_alone,
    "plugin-hold": _with_the_plugin,
}
