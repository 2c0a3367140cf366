"""This module works out who spawned whom: by ids, else by prompt, else by elimination.

A call is "unclaimed" until it is matched with an agent, and an agent is a "stray" until it is matched with a call.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping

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
    """A node is an agent, or a spawn that has none, with everything that is known of it."""

    parent = MAIN
    depth = 0
    linked = False
    warm_up = False
    guessed = False  # Neither an id nor its prompt placed it, so any row of its own may move it.
    spawn: Spawn | None = None
    outcome: SpawnResult | None = None
    kind: Kind = "subagent"

    def __init__(self, agent: str, log: AgentLog | None, sidecar: Sidecar) -> None:
        self.id = agent
        self.log = log
        self.sidecar = sidecar
        self.children: list[Node] = []
        self.started = log.first_at if log else 0.0
        if log and log.opening and sidecar.run:
            self.started = log.opening[-1].at  # A workflow's agent gets its task in the last opening message.
        self.teammate = sidecar.teammate or name_in_pane(agent)

    @property
    def names(self) -> tuple[str, ...]:
        """A notification about this agent, or about its workflow, uses one of these names."""
        return self.id, self.teammate, self.outcome.task if self.outcome else ""

    def standing(self) -> tuple[object, ...]:
        """Return all that linking decided, to compare with the next linking."""
        place = self.parent, self.depth, self.linked, self.kind, [child.id for child in self.children]
        return place, self.log, self.spawn, self.outcome, self.sidecar


def link_evidence(log: AgentLog) -> tuple[object, ...]:
    """Return a value that stays equal while an agent's new rows change no link and bring no news of another."""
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
    """This is a spawn call, with the agent that made it and its result."""

    owner: str
    spawn: Spawn
    outcome: SpawnResult | None

    def was_made_by(self, at: float) -> bool:
        return self.spawn.at - _CLOCK_SLACK <= at

    def was_over_by(self, at: float) -> bool:
        if self.outcome is None or self.outcome.state in ("launched", "teammate"):
            return False
        return self.outcome.at < at

    @property
    def agent(self) -> str:
        """This is the agent that the result names, if it names one."""
        return self.outcome.agent if self.outcome else ""

    def may_own(self, node: Node) -> bool:
        is_its_parent = self.owner != node.id and node.sidecar.parent in ("", self.owner)
        return is_its_parent and self.was_made_by(node.started) and not self.was_over_by(node.started)


def link(logs: Mapping[str, AgentLog], sidecars: Mapping[str, Sidecar]) -> list[Node]:
    """Return the tree's nodes, with parents first and siblings in spawn order."""
    nodes = {}
    for agent, log in logs.items():
        if agent == MAIN or _has_begun(log):
            nodes[agent] = Node(agent, log, sidecars.get(agent, _NO_SIDECAR))
    unclaimed = _calls_by_id(logs)
    strays = _link_by_ids(nodes, unclaimed)
    if strays:
        strays = _link_by_prompt(strays, unclaimed)
        strays = _link_by_elimination(strays, unclaimed)
    _add_bare_calls(nodes, unclaimed, strays, sidecars)
    return _as_tree(nodes)


def _calls_by_id(logs: Mapping[str, AgentLog]) -> dict[str, _Call]:
    """Return every spawn call, in the order of time."""
    calls = []
    for agent, log in sorted(logs.items()):
        for spawn in log.stream.spawns.values():
            calls.append(_Call(owner=agent, spawn=spawn, outcome=log.stream.outcomes.get(spawn.id)))
    calls.sort(key=lambda call: call.spawn.at)
    return {call.spawn.id: call for call in calls}


def _attach(node: Node, call: _Call) -> None:
    node.parent = call.owner
    node.spawn = call.spawn
    node.outcome = call.outcome
    node.linked = True
    if not (node.sidecar.run and node.log):
        node.started = call.spawn.at


def _link_by_ids(nodes: dict[str, Node], unclaimed: dict[str, _Call]) -> list[Node]:
    """Link the agents that an id ties to a call, and return the strays in the order of time."""
    by_run = {call.outcome.run: call for call in unclaimed.values() if call.outcome and call.outcome.run}
    first_calls = _merge_resumptions(unclaimed)
    strays = []
    for node in sorted(nodes.values(), key=lambda node: (node.started, node.id)):
        if node.id == MAIN or node.log is None:
            continue
        if node.sidecar.run in by_run:
            _attach(node, by_run[node.sidecar.run])
            continue
        for call_id in (node.sidecar.call, first_calls.get(node.id), node.log.stream.facts.call):
            if call_id and call_id in unclaimed:
                _attach(node, unclaimed.pop(call_id))
                break
        else:
            _link_without_call(node, nodes)
            if _may_have_unnamed_call(node):
                strays.append(node)
    return strays


def _merge_resumptions(unclaimed: dict[str, _Call]) -> dict[str, str]:
    """Return the id of each agent's first call. Older releases resume an agent by a second, which is folded into it."""
    first_calls: dict[str, str] = {}
    for call in list(unclaimed.values()):
        agent = call.agent or call.spawn.resumes
        if not agent or (call.outcome and call.outcome.run):
            continue
        if agent in first_calls:
            first = unclaimed[first_calls[agent]]
            unclaimed[first.spawn.id] = replace(first, outcome=call.outcome or first.outcome)
            del unclaimed[call.spawn.id]
        else:
            first_calls[agent] = call.spawn.id
    return first_calls


def _link_without_call(node: Node, nodes: Mapping[str, Node]) -> None:
    if node.sidecar.parent in nodes:
        node.parent = node.sidecar.parent
        node.linked = True
    if node.id.startswith(SIDE_QUESTIONS):
        node.linked = True


def _may_have_unnamed_call(node: Node) -> bool:
    """Say whether to go on looking for its call. A side question has none, and a sidecar's word is final."""
    return not (node.sidecar.call or node.sidecar.run or node.id.startswith(SIDE_QUESTIONS))


def _link_by_prompt(strays: list[Node], unclaimed: dict[str, _Call]) -> list[Node]:
    """Link the strays whose first message is a call's prompt, and return the rest. Both come in time order."""
    by_prompt: dict[int | None, list[_Call]] = {}
    for call in unclaimed.values():
        if not call.agent:
            by_prompt.setdefault(call.spawn.prompt_digest, []).append(call)
    unlinked = []
    for node in strays:
        calls = []
        if node.log and node.log.opening:
            calls = by_prompt.get(node.log.opening[0].digest, [])
        while calls and calls[0].was_over_by(node.started):
            del calls[0]
        candidates = _candidates(calls, node, limit=1)
        if candidates:
            call = calls.pop(candidates[0])
            _attach(node, unclaimed.pop(call.spawn.id))
        else:
            unlinked.append(node)
    return unlinked


def _candidates(calls: list[_Call], node: Node, limit: int) -> list[int]:
    """Return the indexes of the first calls that may have started this agent."""
    indexes: list[int] = []
    for index, call in enumerate(calls):
        if len(indexes) == limit or not call.was_made_by(node.started):
            break
        if call.may_own(node):
            indexes.append(index)
    return indexes


def _link_by_elimination(strays: list[Node], unclaimed: dict[str, _Call]) -> list[Node]:
    """Link the strays that only one open call can have started, and return the rest.

    A skill's agent, and one of 2.0.x, has no id and no matching prompt until its call returns.
    """
    open_calls = [call for call in unclaimed.values() if call.outcome is None]
    skills = [call for call in open_calls if call.spawn.tool == "Skill"]
    spawns = [call for call in open_calls if call.spawn.tool in AGENT_TOOLS]
    unlinked = []
    for node in strays:
        assert node.log is not None
        node.guessed = True
        calls = skills if node.log.opening else spawns
        candidates = _candidates(calls, node, limit=2)
        follows_a_call = bool(candidates) and calls[candidates[0]].spawn.at <= node.started
        if _is_warm_up(node.log, node.sidecar, follows_a_call):
            node.warm_up = True
            node.linked = True
        elif len(candidates) == 1 and not node.sidecar.label:
            call = calls.pop(candidates[0])
            _attach(node, unclaimed.pop(call.spawn.id))
        else:
            unlinked.append(node)
    return unlinked


def _is_warm_up(log: AgentLog, sidecar: Sidecar, follows_a_call: bool) -> bool:
    """Tell a warm-up by its prompt. Where the file lacks that, it is a single reply that nobody asked for."""
    if log.opening:
        return log.opening[0].note == "warm-up"
    is_one_reply = len(log.stream.requests) == 1 and not log.calls
    return is_one_reply and not sidecar.type and not follows_a_call


def _add_bare_calls(
    nodes: dict[str, Node], unclaimed: dict[str, _Call], strays: list[Node], sidecars: Mapping[str, Sidecar]
) -> None:
    """Add a node for each spawn with no transcript, which was refused, is only starting, or has lost its file."""
    nameless = [node for node in strays if node.log and not node.log.opening]
    for call in unclaimed.values():
        if call.spawn.tool not in AGENT_TOOLS and not call.agent:
            continue
        if call.outcome is None:
            index = _first_owned(call, nameless)
            if index is not None:
                del nameless[index]  # Its agent is on show already, though not yet by name.
                continue
        key = call.agent
        if not key or key in nodes:
            key = f"call-{call.spawn.id}"
        nodes[key] = Node(key, None, sidecars.get(key, _NO_SIDECAR))
        _attach(nodes[key], call)


def _first_owned(call: _Call, strays: list[Node]) -> int | None:
    """Return the index of the first stray that this call may have started."""
    first = bisect_left(strays, call.spawn.at - _CLOCK_SLACK, key=lambda node: node.started)
    for index in range(first, len(strays)):
        if call.may_own(strays[index]):
            return index
    return None


def _as_tree(nodes: dict[str, Node]) -> list[Node]:
    root = nodes.pop(MAIN)
    root.linked = True
    root.kind = "main"
    others = sorted(nodes.values(), key=_spawn_order)
    for node in others:
        node.kind = _kind_of(node)
        nodes.get(node.parent, root).children.append(node)
    tree = _walk(root)
    if len(tree) == len(others) + 1:
        return tree
    # Parents form a cycle, so its first agent moves under the main conversation.
    reached = {node.id for node in tree}
    for node in others:
        if node.id not in reached:
            nodes[node.parent].children.remove(node)
            root.children.append(node)
            node.linked = False
            reached.update(descendant.id for descendant in _walk(node))
    return _walk(root)


def _spawn_order(node: Node) -> tuple[float, tuple[int, ...], str]:
    # Calls of one message can share a timestamp; their place in the file cannot.
    place = node.spawn.place if node.spawn else ()
    return node.started, place, node.id


def _walk(root: Node) -> list[Node]:
    """Return a subtree with parents first, and set the parent and depth of each node below its root."""
    order = []
    stack = [root]
    while stack:
        node = stack.pop()
        order.append(node)
        for child in reversed(node.children):
            child.parent = node.id
            child.depth = node.depth + 1
            stack.append(child)
    return order
