"""Streams to an immutable `Session`. Only the agents that a change bears on are made anew."""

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
from agenttop.model.usage import Pricer, Spend

_TO_BE_MADE = Agent(id="", kind="subagent", type=None, status=Status.RUNNING, description="")


class Assembler:
    def __init__(self, path: str, price: Pricer, environment_in: EnvironmentIn) -> None:
        self._ledger = AgentLogs()
        self._path, self._price = path, price
        self._environment_in = environment_in
        self._environment = Environment()
        self._sidecars: dict[str, Sidecar] = {}  # By file.
        self._must_link = True
        self._linked_by: dict[str, object] = {}
        self._nodes: dict[str, Node] = {}  # Parents first.
        self._places: dict[str, int] = {}
        self._parents: list[Node] = []
        self._words = Notifications([])
        self._around: SessionContext | None = None
        self._unreadable: Set[str] = frozenset()
        self._unsettled: set[str] = set()  # Time alone can change how these stand.
        self._verdicts: dict[str, Verdict] = {}
        self._agents: dict[str, Agent] = {}
        self.put(path, {}, None)

    def put(self, path: str, streams: Mapping[str, Stream], sidecar: Sidecar | None) -> None:
        """What a file holds now. There is a main conversation even with no file."""
        if path == self._path and MAIN not in streams:
            streams = {MAIN: Stream(path=path, agent=None, facts=StreamFacts())}
        self._ledger.put(path, streams)
        if sidecar != self._sidecars.pop(path, None):
            self._must_link = True
        if sidecar:
            self._sidecars[path] = sidecar

    def session(
        self, liveness: Liveness, now: float, unreadable: Set[str], continuations: Mapping[str, Verdict]
    ) -> Session:
        """`unreadable` are the agents whose file is, and `continuations` how those stand that went on in another
        session.
        """
        stale = self._ledger.catch_up()
        if self._needs_linking(stale):
            stale |= self._link()
        if (environment := self._environment_in(self._cwd())) != self._environment:
            self._environment = environment
            stale |= self._nodes.keys()
        around = SessionContext(self._nodes, self._parents, self._words, liveness, now, continuations)
        stale |= self._nodes.keys() if self._around is None else around.changes_since(self._around, self._nodes)
        stale |= self._unsettled | (unreadable ^ self._unreadable)
        self._around, self._unreadable = around, unreadable
        self._remake(stale, around)
        agents = dict(self._agents)
        if liveness.waiting_for:
            agents |= askers(agents.values(), liveness.waiting_for)
        return self._session(agents, liveness)

    def _needs_linking(self, changed: Set[str]) -> bool:
        for agent in changed:
            log, node = self._ledger.logs.get(agent), self._nodes.get(agent)
            evidence = log and link_evidence(log)
            if evidence != self._linked_by.get(agent) or node is None or node.guessed or node.log is not log:
                self._must_link, self._linked_by[agent] = True, evidence
        return self._must_link

    def _link(self) -> set[str]:
        """Returns the agents whose place, call or news are not what they were."""
        sidecars = {agent_of(path): sidecar for path, sidecar in sorted(self._sidecars.items())}  # The file's own last.
        tree, before, words = link(self._ledger.logs, sidecars), self._nodes, self._words
        self._nodes = {node.id: node for node in tree}
        self._places = {agent: place for place, agent in enumerate(self._nodes)}
        self._parents = [node for node in tree if node.children]
        self._words, self._must_link = Notifications(tree), False
        self._agents = {agent: self._agents.get(agent, _TO_BE_MADE) for agent in self._nodes}
        if not before:
            return set(self._nodes)
        news = self._words.changes_since(words)
        moved = (node for node in tree if node.id not in before or node.standing() != before[node.id].standing())
        return {node.id for node in moved} | {node.id for node in tree if news and not news.isdisjoint(node.names)}

    def _remake(self, stale: Set[str], around: SessionContext) -> None:
        due = self._nodes.keys() & stale
        for agent in list(due):
            while agent != MAIN and (agent := self._nodes[agent].parent) not in due:
                due.add(agent)
        self._unsettled.clear()
        agents = self._agents
        for agent in sorted(due, key=self._places.__getitem__, reverse=True):
            case = AgentEvidence(self._nodes[agent], around, self._verdicts)
            verdict = self._verdicts[agent] = judge(case)
            children = [agents[child.id] for child in case.node.children]
            is_unreadable = agent in self._unreadable
            agents[agent] = build_agent(case, verdict, children, self._price, self._environment, is_unreadable)
            if verdict.status is Status.RUNNING and case.waits_on_the_clock:
                self._unsettled.add(agent)

    def _cwd(self) -> str | None:
        places = (node.log.stream.facts.cwd for node in self._nodes.values() if node.log)
        return next(filter(None, places), None)

    def _session(self, agents: dict[str, Agent], liveness: Liveness) -> Session:
        logs, main = self._ledger.logs, self._ledger.logs[MAIN]
        facts = main.stream.facts
        gap = None if facts.cost is None else _gap(facts.cost, facts.cost_since, main, agents)
        return Session(
            id=session_id(self._path),
            path=self._path,
            cwd=self._cwd(),
            last_at=max([log.last_at for log in logs.values()]) or None,
            agents=agents,
            liveness=liveness,
            title_ref=facts.title
            or facts.ai_title
            or (main.typed.ref(main.stream.path, "message") if main.typed else None),
            version=facts.version,
            reported_cost=facts.cost,
            unattributed=None if gap is None else max(0.0, gap),
            overcounted=max(0.0, -(gap or 0.0)),
            listed_types=tuple(facts.listed.items()) if facts.listed else (),
            on_api_key=facts.credential == "key",
            forked=facts.forked,
        )


def _gap(reported: float, since: float, main: AgentLog, agents: Mapping[str, Agent]) -> float | None:
    """Claude Code's total covers the session up to its last exit."""
    routed_models = [model for agent in agents.values() if agent.work.is_routed for model in agent.work.models]
    if not all(map(is_claude, routed_models)):
        return None  # It does not know another provider's prices.
    spend, until = agents[MAIN].subtree, main.resumed_at if main.resumed_at > main.closed_at else float("inf")
    since = since if main.first_at < since < main.closed_at else 0.0
    if since or until <= main.last_at:
        spend = Spend.of([r for agent in agents.values() for r in agent.work.requests if since <= r.at < until])
    if spend.unpriced:
        return None
    gap = round(reported - spend.priced, 8)
    return max(0.0, gap) if routed_models else gap  # It leaves out a region's surcharge, so ours may well be larger.
