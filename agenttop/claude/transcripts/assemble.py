"""This module turns streams into an immutable `Session`, and rebuilds only the agents that a change bears on."""

from __future__ import annotations

from collections.abc import Mapping, Set

from agenttop.claude.layout import agent_of, session_id
from agenttop.claude.transcripts.agent_log import AgentLog
from agenttop.claude.transcripts.agent_logs import AgentLogs
from agenttop.claude.transcripts.agents import build_agent
from agenttop.claude.transcripts.evidence import AgentEvidence, Notifications, SessionContext, Verdict
from agenttop.claude.transcripts.link import Node, link, link_evidence
from agenttop.claude.transcripts.records import Sidecar, Stream, StreamFacts
from agenttop.claude.transcripts.status import askers, judge
from agenttop.cost.model_names import is_claude
from agenttop.model.agent import MAIN, Agent, Status
from agenttop.model.environment import Environment, EnvironmentIn
from agenttop.model.session import Liveness, Session
from agenttop.model.text import Ref
from agenttop.model.usage import Pricer, Spend

_TO_BE_MADE = Agent(id="", kind="subagent", type=None, status=Status.RUNNING, description="")


class Assembler:
    """An assembler is given each file's streams as they change, and makes the session of them when asked."""

    def __init__(self, path: str, price: Pricer, environment_in: EnvironmentIn) -> None:
        self._agent_logs = AgentLogs()
        self._path = path
        self._price = price
        self._environment_in = environment_in
        self._environment = Environment()
        self._sidecars: dict[str, Sidecar] = {}  # By file.
        self._must_link = True
        self._link_evidence: dict[str, object] = {}  # Each agent's, as of the last linking.
        self._nodes: dict[str, Node] = {}  # Parents first.
        self._positions: dict[str, int] = {}  # In that order.
        self._parents: list[Node] = []
        self._notifications = Notifications([])
        self._context: SessionContext | None = None
        self._unreadable: Set[str] = frozenset()
        self._unsettled: set[str] = set()  # Time alone can change how these stand.
        self._verdicts: dict[str, Verdict] = {}
        self._agents: dict[str, Agent] = {}
        self.put(path, {}, None)

    def put(self, path: str, streams: Mapping[str, Stream], sidecar: Sidecar | None) -> None:
        """Note what a file holds now. There is a main conversation even with no file."""
        if path == self._path and MAIN not in streams:
            streams = {MAIN: Stream(path=path, agent=None, facts=StreamFacts())}
        self._agent_logs.put(path, streams)
        if sidecar != self._sidecars.pop(path, None):
            self._must_link = True
        if sidecar:
            self._sidecars[path] = sidecar

    def session(
        self, liveness: Liveness, now: float, unreadable: Set[str], continuations: Mapping[str, Verdict]
    ) -> Session:
        """Return the session as it stands.

        `unreadable` names the agents whose files cannot be read.
        `continuations` says how the agents stand that went on in another session.
        """
        stale = self._agent_logs.catch_up()
        if self._needs_linking(stale):
            stale |= self._link()
        environment = self._environment_in(self._cwd())
        if environment != self._environment:
            self._environment = environment
            stale |= self._nodes.keys()
        context = SessionContext(self._nodes, self._parents, self._notifications, liveness, now, continuations)
        if self._context is None:
            stale |= self._nodes.keys()
        else:
            stale |= context.changes_since(self._context, self._nodes)
        stale |= self._unsettled | (unreadable ^ self._unreadable)
        self._context = context
        self._unreadable = unreadable
        self._remake(stale, context)
        agents = dict(self._agents)
        if liveness.waiting_for:
            agents |= askers(agents.values(), liveness.waiting_for)
        return self._session(agents, liveness)

    def _needs_linking(self, changed: Set[str]) -> bool:
        for agent in changed:
            log = self._agent_logs.logs.get(agent)
            node = self._nodes.get(agent)
            evidence = link_evidence(log) if log else None
            if evidence != self._link_evidence.get(agent) or node is None or node.guessed or node.log is not log:
                self._must_link = True
                self._link_evidence[agent] = evidence
        return self._must_link

    def _link(self) -> set[str]:
        """Rebuild the tree, and return the agents whose place, call or notifications are not what they were."""
        old_nodes = self._nodes
        old_notifications = self._notifications
        # Where two sidecars name one agent, this order puts that of the agent's own file last.
        sidecars = {agent_of(path): sidecar for path, sidecar in sorted(self._sidecars.items())}
        tree = link(self._agent_logs.logs, sidecars)
        self._nodes = {node.id: node for node in tree}
        self._positions = {agent: position for position, agent in enumerate(self._nodes)}
        self._parents = [node for node in tree if node.children]
        self._notifications = Notifications(tree)
        self._agents = {agent: self._agents.get(agent, _TO_BE_MADE) for agent in self._nodes}
        self._must_link = False
        if not old_nodes:
            return set(self._nodes)
        notified = self._notifications.changes_since(old_notifications)
        changed = set()
        for node in tree:
            old = old_nodes.get(node.id)
            if old is None or node.standing() != old.standing() or not notified.isdisjoint(node.names):
                changed.add(node.id)
        return changed

    def _remake(self, stale: Set[str], context: SessionContext) -> None:
        """Judge and build the stale agents and their ancestors, children first."""
        self._unsettled.clear()
        for agent in sorted(self._with_ancestors(stale), key=self._positions.__getitem__, reverse=True):
            evidence = AgentEvidence(self._nodes[agent], context, self._verdicts)
            verdict = judge(evidence)
            self._verdicts[agent] = verdict
            children = [self._agents[child.id] for child in evidence.node.children]
            unreadable = agent in self._unreadable
            self._agents[agent] = build_agent(evidence, verdict, children, self._price, self._environment, unreadable)
            if verdict.status is Status.RUNNING and evidence.waits_on_the_clock:
                self._unsettled.add(agent)

    def _with_ancestors(self, agents: Set[str]) -> set[str]:
        found = self._nodes.keys() & agents
        for agent in list(found):
            parent = self._nodes[agent].parent
            while parent not in found:  # The main conversation counts as its own parent, which ends the climb.
                found.add(parent)
                parent = self._nodes[parent].parent
        return found

    def _cwd(self) -> str | None:
        for node in self._nodes.values():
            if node.log and node.log.stream.facts.cwd:
                return node.log.stream.facts.cwd
        return None

    def _session(self, agents: dict[str, Agent], liveness: Liveness) -> Session:
        logs = self._agent_logs.logs
        main = logs[MAIN]
        facts = main.stream.facts
        gap = _cost_gap(main, agents)
        return Session(
            id=session_id(self._path),
            path=self._path,
            cwd=self._cwd(),
            last_at=max([log.last_at for log in logs.values()]) or None,
            agents=agents,
            liveness=liveness,
            title_ref=_title(main),
            version=facts.version,
            reported_cost=facts.cost,
            unattributed=None if gap is None else max(0.0, gap),
            overcounted=max(0.0, -(gap or 0.0)),
            listed_types=tuple(facts.listed.items()) if facts.listed else (),
            on_api_key=facts.credential == "key",
            forked=facts.forked,
        )


def _title(main: AgentLog) -> Ref | None:
    """Return the user's title for the session, or else Claude Code's, or else the first thing that was asked."""
    title = main.stream.facts.title or main.stream.facts.ai_title
    if title is None and main.typed:
        return main.typed.ref(main.stream.path, "message")
    return title


def _cost_gap(main: AgentLog, agents: Mapping[str, Agent]) -> float | None:
    """Return by how many dollars Claude Code's total exceeds ours, or None if the two cannot be compared."""
    reported = main.stream.facts.cost
    if reported is None:
        return None
    routed_models: list[str] = []
    for agent in agents.values():
        if agent.work.is_routed:
            routed_models += agent.work.models
    if not all(is_claude(model) for model in routed_models):
        return None  # Claude Code does not know another provider's prices.
    spend = _spend_in_reported_period(main, agents)
    if spend.unpriced:
        return None
    gap = round(reported - spend.priced, 8)
    if routed_models:
        return max(0.0, gap)  # Claude Code leaves out a region's surcharge, so our total may well be larger.
    return gap


def _spend_in_reported_period(main: AgentLog, agents: Mapping[str, Agent]) -> Spend:
    """Return our count for the time that Claude Code's total covers: up to its last exit, and since any crash."""
    since = 0.0
    if main.first_at < main.stream.facts.cost_since < main.closed_at:
        since = main.stream.facts.cost_since
    until = float("inf")
    if main.resumed_at > main.closed_at:
        until = main.resumed_at
    if not since and until > main.last_at:
        return agents[MAIN].subtree
    requests = []
    for agent in agents.values():
        requests += [request for request in agent.work.requests if since <= request.at < until]
    return Spend.of(requests)
