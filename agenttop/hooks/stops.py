"""Whether an agent is past a cap, or under an order. Far from a cap, the digest answers and no transcript is read."""

from __future__ import annotations

from collections import namedtuple

from agenttop.hooks.event import Event
from agenttop.model.guard import Guard
from agenttop.state import orders
from agenttop.state.digest import Digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agenttop.state.digest import Fields

_MAIN = "main"
_LEAST_RESERVE = 0.5  # Dollars, for each call since the session was read. Or twice its dearest request.
_RENEW_SECONDS, _TRUST_SECONDS = 5, 600

# `listener` is told of it. With no `agent`, it is the main conversation's call that is refused.
Stop = namedtuple("Stop", ["reason", "session", "agent", "listener"])


def stop_for(guard: Guard, event: Event, starts: bool, read: Callable[[], Fields]) -> Stop | None:
    """`starts` says that the call may start or wake an agent."""
    standing = orders.standing(event.state) if event.state else []
    if not standing and guard.max_cost is None and guard.max_branch_cost is None:
        return None
    digest = Digest(event.state, "guard", event.transcript, read)
    calls = digest.count_call()
    if digest.fields and not (starts or event.agent or digest.fields["teammate"]):
        return None
    if starts or digest.age > _TRUST_SECONDS:
        digest.renew()
    else:
        fields = digest.fields
        is_placed = (event.agent or fields["teammate"]) in fields["parents"]
        room = min((most - spent for spent, most, _ in _caps(guard, fields, _line(fields, event.agent))), default=1e12)
        reserve = calls * max(_LEAST_RESERVE, 2 * fields["dearest"])
        if 0 < room <= reserve or (not is_placed and (standing or guard.max_branch_cost is not None)):
            digest.renew()
        elif 0 < room <= 2 * reserve or digest.age > max(_RENEW_SECONDS, 20 * fields["took"]):
            digest.renew_apart(wait=False)
    fields = digest.fields
    agent = event.agent or fields["teammate"]
    if not (agent or starts):
        return None
    woken = event.text("tool_input", "to") or event.text("tool_input", "resume") if starts and not agent else ""
    line = _line(fields, event.agent or woken)
    for session, ordered, below in standing:
        # Only a teammate's name can come again in another session.
        if (session == fields["session"] and ordered in line) or any(
            each in (ordered, *below) for each in line[:-1] if "@" not in each
        ):
            above = fields["parents"].get(ordered, _MAIN)
            until = "" if agent else f" That holds until they run `agenttop stop {ordered} --lift`."
            return Stop(f"the user ordered this work to stop.{until}", fields["session"], agent, above)
    for spent, most, whose in _caps(guard, fields, line):
        if spent >= most:
            return Stop(
                f"{whose} has cost ${spent:.2f}, and the limit is ${most:.2f}.", fields["session"], agent, _MAIN
            )
    return None


def _line(fields: Fields, agent: str) -> list[str]:
    """From the agent up to the main conversation."""
    line = [agent or fields["teammate"] or _MAIN]
    while line[-1] != _MAIN:
        line.append(fields["parents"].get(line[-1], _MAIN))
    return line


def _caps(guard: Guard, fields: Fields, line: list[str]) -> list[tuple[float, float, str]]:
    caps = [] if guard.max_cost is None else [(fields["cost"], guard.max_cost, "this session")]
    if guard.max_branch_cost is not None and len(line) > 1:
        caps.append((fields["branches"].get(line[-2], 0.0), guard.max_branch_cost, "this branch"))
    return caps
