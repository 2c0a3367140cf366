"""Who spawned whom."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from agenttop.claude.layout import SIDE_QUESTIONS
from agenttop.claude.transcripts.events import Outcome, Spawn
from agenttop.claude.transcripts.framing import WARM_UP
from agenttop.claude.transcripts.log import Log
from agenttop.claude.transcripts.rows import AGENT_TOOLS, summary_of
from agenttop.claude.values import Json, as_str
from agenttop.model.agent import MAIN, Kind
from agenttop.model.pause import Pause

_CLOCK_SLACK = 2.0  # Seconds by which a child's first row may precede the call that spawned it.


class Sidecar(NamedTuple):
    """What an agent's `.meta.json` and its place on disk say."""

    type: str = ""
    description: str = ""
    call: str = ""
    parent: str = ""
    background: bool = False
    teammate: str = ""
    phase: str = ""
    run: str = ""
    model: str = ""

    @classmethod
    def parse(cls, meta: Json, run: str) -> Sidecar:
        def field(name: str) -> str:
            return summary_of(as_str(meta.get(name)))

        in_team = bool(field("teamName") or field("customAgentType")) or "teammate" in field("taskKind")
        return cls(
            field("customAgentType") if in_team else field("agentType"),
            field("description"),
            field("toolUseId"),
            field("parentAgentId") or (MAIN if meta.get("spawnDepth") == 1 else ""),
            field("requestShape") == "background",
            (field("name") or field("agentType")) if in_team else "",
            field("workflowPhase"),
            run,
            field("model"),
        )


class Node:
    """An agent, or a spawn that has none, with everything that is known of it."""

    __slots__ = ("children", "depth", "id", "linked", "log", "outcome", "parent", "sidecar", "spawn", "warm_up")

    def __init__(self, agent: str, log: Log | None, sidecar: Sidecar = Sidecar()) -> None:  # noqa: B008
        self.id = agent
        self.log = log
        self.sidecar = sidecar
        self.parent = MAIN
        self.linked = self.warm_up = False
        self.spawn: Spawn | None = None
        self.outcome: Outcome | None = None
        self.children: list[Node] = []
        self.depth = 0

    @property
    def started(self) -> float:
        if self.spawn and not self.sidecar.run:
            return self.spawn.at
        if self.log and self.sidecar.run and self.log.opening:
            return self.log.opening[-1].at
        return (self.log and self.log.first_at) or 0.0

    @property
    def teammate(self) -> str:
        """Its name in a team. The id of one in a pane of its own is `NAME@TEAM`."""
        return self.sidecar.teammate or (self.id.partition("@")[0] if "@" in self.id else "")

    @property
    def kind(self) -> Kind:
        if self.id == MAIN:
            return "main"
        if self.warm_up:
            return "warm-up"
        if self.id.startswith(SIDE_QUESTIONS):
            return "side"
        if self.sidecar.run:
            return "workflow"
        if self.sidecar.teammate or (self.outcome and self.outcome.state == "teammate"):
            return "teammate"
        if self.spawn and self.spawn.tool == "Skill":
            return "skill"
        return "fork" if self.sidecar.type == "fork" else "subagent"


class _Call(NamedTuple):
    owner: str
    spawn: Spawn
    outcome: Outcome | None

    def covers(self, at: float) -> bool:
        """Whether an agent that started then can be this call's."""
        returned = self.outcome is not None and self.outcome.state not in ("launched", "teammate")
        return self.spawn.at - _CLOCK_SLACK <= at and not (returned and self.outcome and self.outcome.at < at)


def link(logs: Mapping[str, Log], sidecars: Mapping[str, Sidecar], pause: Pause) -> list[Node]:
    """The tree, parents first and siblings in spawn order."""
    nodes = {
        agent: Node(agent, log, sidecars.get(agent, Sidecar()))
        for agent, log in logs.items()
        if agent == MAIN or log.steps or log.responses or "call" in log.facts
    }
    free = {
        call: _Call(agent, spawn, log.outcomes.get(call))
        for agent, log in sorted(logs.items())
        for call, spawn in log.spawns.items()
    }
    pause()
    strays = _link_by_ids(nodes, free)
    pause()
    strays = _link_by_prompt(strays, free)
    strays = _link_by_elimination(strays, free)
    _add_bare_calls(nodes, free, strays, sidecars)
    return _as_tree(nodes)


def _attach(node: Node, call: _Call) -> None:
    node.parent, node.spawn, node.outcome = call
    node.linked = True


def _link_by_ids(nodes: dict[str, Node], free: dict[str, _Call]) -> list[Node]:
    by_agent: dict[str, str] = {}
    by_run: dict[str, _Call] = {}
    for call in sorted(free.values(), key=lambda call: call.spawn.at):
        agent = (call.outcome.agent if call.outcome else "") or call.spawn.resumes
        if call.outcome and call.outcome.run:
            by_run[call.outcome.run] = call
        elif agent in by_agent:  # Older releases resume an agent through a second spawn call.
            first = free[by_agent[agent]]
            free[first.spawn.id] = first._replace(outcome=call.outcome or first.outcome)
            del free[call.spawn.id]
        elif agent:
            by_agent[agent] = call.spawn.id
    strays = []
    for node in sorted(nodes.values(), key=lambda node: (node.started, node.id)):
        if node.id == MAIN or node.log is None:
            continue
        known = (node.sidecar.call, by_agent.get(node.id), node.log.facts.get("call"))
        if node.sidecar.run in by_run:
            _attach(node, by_run[node.sidecar.run])
        elif found := next((key for key in known if key in free), None):
            _attach(node, free.pop(found))
        else:
            if node.sidecar.parent in nodes:
                node.parent, node.linked = node.sidecar.parent, True
            node.linked |= node.id.startswith(SIDE_QUESTIONS)
            if not (node.sidecar.call or node.sidecar.run or node.id.startswith(SIDE_QUESTIONS)):
                strays.append(node)
    return strays


def _link_by_prompt(strays: list[Node], free: dict[str, _Call]) -> list[Node]:
    if not strays:
        return []
    by_prompt: dict[int | None, list[_Call]] = {}
    for call in sorted(free.values(), key=lambda call: call.spawn.at):
        if not (call.outcome and call.outcome.agent):
            by_prompt.setdefault(call.spawn.prompt_digest, []).append(call)
    left = []
    for node in strays:
        calls = by_prompt.get(node.log.opening[0].digest, []) if node.log and node.log.opening else []
        if match := next((call for call in calls if _may_own(call, node)), None):
            calls.remove(match)
            _attach(node, free.pop(match.spawn.id))
        else:
            left.append(node)
    return left


def _may_own(call: _Call, node: Node) -> bool:
    return call.owner != node.id and node.sidecar.parent in ("", call.owner) and call.covers(node.started)


def _link_by_elimination(strays: list[Node], free: dict[str, _Call]) -> list[Node]:
    """A skill's agent, and one of 2.0.x, has no id and no matching prompt until its call returns."""
    open_calls = [call for call in free.values() if call.outcome is None] if strays else []
    left = []
    for node in strays:
        assert node.log is not None
        opening = node.log.opening
        tools = ("Skill",) if opening else AGENT_TOOLS
        calls = [call for call in open_calls if call.spawn.tool in tools and _may_own(call, node)]
        one_reply = len(node.log.responses) == 1 and all(step.kind != "call" for step in node.log.steps)
        unasked = not node.sidecar.type and all(call.spawn.at > node.started for call in calls)
        if opening[0].summary == WARM_UP if opening else one_reply and unasked:
            node.warm_up = node.linked = True
        elif len(calls) == 1 and not node.sidecar.description:
            open_calls.remove(calls[0])
            _attach(node, free.pop(calls[0].spawn.id))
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
        if call.outcome is None and (twin := next((node for node in nameless if _may_own(call, node)), None)):
            nameless.remove(twin)  # It is on show already, though not yet by name.
            continue
        key = agent if agent and agent not in nodes else f"call-{call.spawn.id}"
        nodes[key] = Node(key, None, sidecars.get(key, Sidecar()))
        _attach(nodes[key], call)


def _as_tree(nodes: dict[str, Node]) -> list[Node]:
    root = nodes.pop(MAIN)
    root.linked = True
    # Calls of one message can share a timestamp; their place in the file cannot.
    others = sorted(nodes.values(), key=lambda n: (n.started, n.spawn.prompt or () if n.spawn else (), n.id))
    for node in others:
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
