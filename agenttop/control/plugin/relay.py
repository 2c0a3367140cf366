"""Answers for `agenttop relay`, which the plugin runs with one event on its standard input."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from agenttop.control.hook_event import HookEvent
from agenttop.control.state import plugin_marks
from agenttop.control.state.folder import write

Answer = dict[str, object]  # The JSON that relay.js reads. An empty one changes nothing.

# Each event is answered by the function `on_EVENT` in this module, which is imported only for that event.
_MODULES = {
    "start": "starting",
    "end": "ending",
    "top": "top",
    "tune": "tune",
    "measure": "measuring",
    "reach": "reach",
    "change": "stopping",
    "spawn": "stopping",
    "step": "stopping",
    "report": "stopping",
    "error": "stopping",
    "hold": "pausing",
    "held": "pausing",
}


def main() -> None:
    """Print the answer as JSON. A fault gives an empty one, and is kept for `doctor`."""
    if sys.stdin.isatty():
        sys.exit("agenttop: `relay` is for the plugin; see `agenttop install --help`")
    try:
        event = HookEvent(sys.stdin.buffer.read(), None, None)
    except ValueError as error:
        sys.exit(f"agenttop: {error}")
    answer: Answer = {}
    try:
        answer = _answer_to(event)
    except Exception as error:
        _keep_fault(event, f"{event.name}: {type(error).__name__}: {error}")
    print(json.dumps(answer))


def _answer_to(event: HookEvent) -> Answer:
    if event.name not in _MODULES:  # A session can still be running another release's JavaScript.
        return {}
    module = import_module(f"{__package__}.{_MODULES[event.name]}")
    handler: Callable[[HookEvent], Answer] = getattr(module, f"on_{event.name}")
    return handler(event)


def _keep_fault(event: HookEvent, fault: str) -> None:
    if event.state:
        with suppress(OSError):
            write(plugin_marks.fault_path(event.state, event.session), fault.encode(errors="replace"))
