"""Who spawned whom."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from itertools import islice, takewhile

from msgspec.structs import replace

from agenttop.claude.layout import SIDE_QUESTIONS, name_in_pane
from agenttop.claude.tools import AGENT_TOOLS
from agenttop.claude.transcripts.agent_log import AgentLog
from agenttop.claude.transcripts.records import Sidecar, Spawn, SpawnResult
from agenttop.model.agent import MAIN, Kind
from agenttop.model.record import Record

_CLOCK_SLACK = 2.0  # Seconds by which a child's first row may precede the call that spawned it.
_NO_SIDECAR = Sidecar()


class Node:
    """An agent, or a spawn that has none, with everything that is known of it."""

    parent = MAIN
    depth = 0
    linked = warm_up = False
    guessed = False  # Neither an id nor its prompt placed it, so any row of its own may move it.
    spawn: Spawn | None = None
    outcome: SpawnResult | None = None
    kind: Kind = "subagent"

    def __init__(self, agent: str, log: AgentLog | None, sidecar: Sidecar) -> None:
        self.id, self.log, self.sidecar = agent, log, sidecar
        self.children: list[Node] = []
        self.started = 0.0 if log is None else log.opening[-1].at if sidecar.run and log.opening else log.first_at
        self.teammate = sidecar.teammate or name_in_pane(agent)

    @property
    def names(self) -> tuple[str, ...]:
        """By which a notification can be about it, or about its workflow."""
        return self.id, self.teammate, self.outcome.task if self.outcome else ""

    def standing(self) -> tuple[object, ...]:
        """All that linking decided."""
        place = self.parent, self.depth, self.linked, self.kind, [child.id for child in self.children]
        return place, self.log, self.spawn, self.outcome, self.sidecar


def link_evidence(log: AgentLog) -> tuple[object, ...]:
    """While this is equal, what an agent writes changes no link and brings no news of another."""
    stream = log.stream
    sizes = len(stream.spawns), len(stream.outcomes), len(stream.notices), len(log.opening)
    return sizes, log.first_at, stream.facts.call, _has_begun(log)


def _has_begun(log: AgentLog) -> bool:
    return bool(log.phase != "new" or log.stream.requests or log.stream.facts.call is not None)


def _kind_of(node: Node) -> Kind:
    if node.warm_up:
        return "warm-up"
    if node.id.startswith(SIDE_QUESTIONS):
        return "side"
    if node.sidecar.run:
        return "workflow"
    if node.sidecar.teammate or (node.outcome and node.outcome.state == "teammate"):
        return "teammate"
    if node.spawn and node.spawn.tool == "Skill":
        return "skill"
    return "fork" if node.sidecar.type == "fork" else "subagent"


class _Call(Record, frozen=True, kw_only=True):
    owner: str
    spawn: Spawn
    outcome: SpawnResult | None

    def was_made_by(self, at: float) -> bool:
        return self.spawn.at - _CLOCK_SLACK <= at

    def was_over_by(self, at: float) -> bool:
        return self.outcome is not None and self.outcome.state not in ("launched", "teammate") and self.outcome.at < at

    def may_own(self, node: Node) -> bool:
        is_its_parent = self.owner != node.id and node.sidecar.parent in ("", self.owner)
        return is_its_parent and self.was_made_by(node.started) and not self.was_over_by(node.started)


def link(logs: Mapping[str, AgentLog], sidecars: Mapping[str, Sidecar]) -> list[Node]:
    """The tree, parents first and siblings in spawn order."""
    nodes = {
        agent: Node(agent, log, sidecars.get(agent, _NO_SIDECAR))
        for agent, log in logs.items()
        if agent == MAIN or _has_begun(log)
    }
    calls = [
        _Call(owner=agent, spawn=spawn, outcome=log.stream.outcomes.get(call))
        for agent, log in sorted(logs.items())
        for call, spawn in log.stream.spawns.items()
    ]
    free = {call.spawn.id: call for call in sorted(calls, key=lambda call: call.spawn.at)}
    if strays := _link_by_ids(nodes, free):
        strays = _link_by_elimination(_link_by_prompt(strays, free), free)
    _add_bare_calls(nodes, free, strays, sidecars)
    return _as_tree(nodes)


def _attach(node: Node, call: _Call) -> None:
    node.parent, node.spawn, node.outcome, node.linked = call.owner, call.spawn, call.outcome, True
    if not (node.sidecar.run and node.log):
        node.started = call.spawn.at


def _link_by_ids(nodes: dict[str, Node], free: dict[str, _Call]) -> list[Node]:
    by_agent: dict[str, str] = {}
    by_run: dict[str, _Call] = {}
    for call in list(free.values()):
        agent = (call.outcome.agent if call.outcome else "") or call.spawn.resumes
        if call.outcome and call.outcome.run:
            by_run[call.outcome.run] = call
        elif agent in by_agent:  # Older releases resume an agent through a second spawn call.
            first = free[by_agent[agent]]
            free[first.spawn.id] = replace(first, outcome=call.outcome or first.outcome)
            del free[call.spawn.id]
        elif agent:
            by_agent[agent] = call.spawn.id
    strays = []
    for node in sorted(nodes.values(), key=lambda node: (node.started, node.id)):
        if node.id == MAIN or node.log is None:
            continue
        known = (node.sidecar.call, by_agent.get(node.id), node.log.stream.facts.call)
        if node.sidecar.run in by_run:
            _attach(node, by_run[node.sidecar.run])
        elif found := [key for key in known if key and key in free]:
            _attach(node, free.pop(found[0]))
        else:
            if node.sidecar.parent in nodes:
                node.parent, node.linked = node.sidecar.parent, True
            node.linked |= node.id.startswith(SIDE_QUESTIONS)
            if not (node.sidecar.call or node.sidecar.run or node.id.startswith(SIDE_QUESTIONS)):
                strays.append(node)
    return strays


def _link_by_prompt(strays: list[Node], free: dict[str, _Call]) -> list[Node]:
    """Strays and calls both come in the order of time."""
    by_prompt: dict[int | None, list[_Call]] = {}
    for call in free.values():
        if not (call.outcome and call.outcome.agent):
            by_prompt.setdefault(call.spawn.prompt_digest, []).append(call)
    left = []
    for node in strays:
        calls = by_prompt.get(node.log.opening[0].digest, []) if node.log and node.log.opening else []
        while calls and calls[0].was_over_by(node.started):
            del calls[0]
        if places := _owners(calls, node, 1):
            _attach(node, free.pop(calls.pop(places[0]).spawn.id))
        else:
            left.append(node)
    return left


def _owners(calls: list[_Call], node: Node, most: int) -> list[int]:
    """The places of the first calls that may have started it."""
    made = takewhile(lambda call: call.was_made_by(node.started), calls)
    return list(islice((place for place, call in enumerate(made) if call.may_own(node)), most))


def _link_by_elimination(strays: list[Node], free: dict[str, _Call]) -> list[Node]:
    """A skill's agent, and one of 2.0.x, has no id and no matching prompt until its call returns."""
    skills = [call for call in free.values() if call.outcome is None and call.spawn.tool == "Skill"]
    spawns = [call for call in free.values() if call.outcome is None and call.spawn.tool in AGENT_TOOLS]
    left = []
    for node in strays:
        assert node.log is not None
        node.guessed, opening = True, node.log.opening
        calls = skills if opening else spawns
        places = _owners(calls, node, 2)
        one_reply = len(node.log.stream.requests) == 1 and not node.log.calls
        unasked = not node.sidecar.type and not (places and calls[places[0]].spawn.at <= node.started)
        if opening[0].note == "warm-up" if opening else one_reply and unasked:
            node.warm_up = node.linked = True
        elif len(places) == 1 and not node.sidecar.label:
            _attach(node, free.pop(calls.pop(places[0]).spawn.id))
        else:
            left.append(node)
    return left


def _add_bare_calls(
    nodes: dict[str, Node], free: dict[str, _Call], strays: list[Node], sidecars: Mapping[str, Sidecar]
) -> None:
    """A spawn with no transcript was refused, is only starting, or has lost its file."""
    nameless = [node for node in strays if node.log and not node.log.opening]
    for call in free.values():
        agent = call.outcome.agent if call.outcome else ""
        if call.spawn.tool not in AGENT_TOOLS and not agent:
            continue
        if call.outcome is None and nameless:
            first = bisect_left(nameless, call.spawn.at - _CLOCK_SLACK, key=lambda node: node.started)
            twin = next((place for place in range(first, len(nameless)) if call.may_own(nameless[place])), None)
            if twin is not None:
                del nameless[twin]  # It is on show already, though not yet by name.
                continue
        key = agent if agent and agent not in nodes else f"call-{call.spawn.id}"
        nodes[key] = Node(key, None, sidecars.get(key, _NO_SIDECAR))
        _attach(nodes[key], call)


def _as_tree(nodes: dict[str, Node]) -> list[Node]:
    root = nodes.pop(MAIN)
    root.linked, root.kind = True, "main"
    # Calls of one message can share a timestamp; their place in the file cannot.
    others = sorted(nodes.values(), key=lambda n: (n.started, n.spawn.place if n.spawn else (), n.id))
    for node in others:
        node.kind = _kind_of(node)
        nodes.get(node.parent, root).children.append(node)
    tree = _walk(root)
    if len(tree) <= len(others):  # Parents form a cycle: its first agent moves under the main conversation.
        reached = {node.id for node in tree}
        for node in others:
            if node.id not in reached:
                nodes[node.parent].children.remove(node)
                root.children.append(node)
                node.linked = False
                reached.update(below.id for below in _walk(node))
        tree = _walk(root)
    return tree


def _walk(root: Node) -> list[Node]:
    order, stack = [], [root]
    while stack:
        node = stack.pop()
        order.append(node)
        for child in reversed(node.children):
            child.parent, child.depth = node.id, node.depth + 1
            stack.append(child)
    return order
