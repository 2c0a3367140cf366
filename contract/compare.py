"""Where agenttop's JSON departs from the script, from the ledger, or from what it says of the other run."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from math import isclose

from agenttop.cost.prices import Prices
from agenttop.model.usage import Request, Tokens
from contract.ledger import Json, Ledger, Reports
from contract.script import MAIN, STANDING_BY, Compact, Fail, Read, Resume, Role, Scene, Spawn

_MOST_UNEXPLAINED = 0.02  # The share of a run that the profile may put down to `other`.
# What the script leaves open, and the simulator must still get right.
_ALIKE = ("kind", "group", "linked", "inherited", "may_be_asking", "lower_bound", "context_window")


def with_script(scene: Scene, reports: Reports) -> Iterator[str]:
    """Holds for the real client and for the simulator."""
    session, agents = reports.tree["session"], _agents(reports)
    described = {agent["id"]: name for name, agent in agents.items()}
    found = sorted(agent["description"] for agent in reports.tree["agents"])
    yield from _differs("the agents", found, "the script has", sorted(scene.roles))
    for role, above in scene.main.cast():
        if agent := agents.get(role.name):
            yield from _as_cast(scene, role, above, agent | {"parent": described.get(agent["parent"])})
    if session["unknown"]:
        yield f"unknown kinds {session['unknown']}: read or list them in agenttop/claude/transcripts/known_rows.py"
    yield from _differs("session.damage", session["damage"], "it should be", [])
    yield from _differs("session.live", session["live"], "after the exit it should be", False)
    yield from _profile(scene, reports)


def with_statuses(scene: Scene, reports: Reports) -> Iterator[str]:
    """Compare only how the subagents ended, for a scene in which timing decides how far they came."""
    agents = _agents(reports)
    for role, above in scene.main.cast():
        if above:
            yield from _differs(f"{role.name!r}: status", agents[role.name]["status"], "the script has", role.status)
            yield from _lacks_reason(role, agents[role.name])


def _lacks_reason(role: Role, agent: Json) -> Iterator[str]:
    if role.why not in (agent["reason"] or ""):
        yield f"{role.name!r}: reason: agenttop gives {agent['reason']!r}, which lacks {role.why!r}"


def with_ledger(scene: Scene, reports: Reports, ledger: Ledger, release: str) -> Iterator[str]:
    session, agents = reports.tree["session"], _agents(reports)
    for name, agent in agents.items():
        bills = [bill for bill in ledger.bills if bill.role == name]
        billed = {
            "id": ledger.ids.get(name, agent["id"]),
            "requests": len(bills),
            "models": list(dict.fromkeys(bill.model for bill in bills)),
            "tokens": {kind: sum(bill.tokens[kind] for bill in bills) for kind in agent["tokens"]},
            "lower_bound": False,
        }
        for key, value in billed.items():
            yield from _differs(f"{name!r}: {key}", agent[key], "the ledger has", value)
    total = agents[MAIN]["subtree"]["cost_usd"]
    yield from _differs("the run's cost_usd", total, "Claude Code's own total is", session["reported_cost_usd"])
    yield from _differs("session.claude_code", session["claude_code"], "npm installed", release)
    yield from _causes_billed(reports, ledger)
    yield from _conduct(scene, ledger)


def with_simulator(real: Reports, simulated: Reports) -> Iterator[str]:
    twins = _agents(simulated)
    for name, agent in _agents(real).items():
        for key in _ALIKE if name in twins else ():
            yield from _differs(f"{name!r}: {key}", twins[name][key], "on the real rows it gives", agent[key])


def _as_cast(scene: Scene, role: Role, above: tuple[Role, ...], agent: Json) -> Iterator[str]:
    if role.answer is None and agent["result"] == STANDING_BY:
        agent = agent | {"result": None}  # One that is stopped keeps the words with which it last ended a turn.
    cast = {
        "parent": above[-1].name if above else None,
        "depth": len(above),
        "type": role.type,
        "status": role.status,
        "prompt": role.prompt,
        "result": role.answer,
    }
    for key, value in cast.items():
        yield from _differs(f"{role.name!r}: {key}", agent[key], "the script has", value)
    yield from _lacks_reason(role, agent)
    if strays := [model for model in agent["models"] if scene.families.get(role.type, "") not in model]:
        yield f"{role.name!r}: it ran on {strays}, but its definition names {scene.families[role.type]}"


def _profile(scene: Scene, reports: Reports) -> Iterator[str]:
    by_agent: Counter[str] = Counter()
    for item in reports.profile["items"]:
        by_agent[item["agent"]] += item["cost_usd"]
    agents, causes = _agents(reports), {(item["agent"], item["cause"]) for item in reports.profile["items"]}
    total = agents[MAIN]["subtree"]["cost_usd"]
    yield from _differs("the profile's cost_usd", reports.profile["cost_usd"], "the tree has", total)
    for name, role in scene.roles.items():
        if name not in agents or role.status == "refused":
            continue
        key, cost = agents[name]["id"], agents[name]["cost_usd"]
        yield from _differs(f"{name!r}: the sum of its profile", by_agent[key], "the tree has", cost)
        for cause in _causes(role):
            if (key, cause) not in causes:
                yield f"{name!r}: its profile puts nothing down to {cause!r}"


def _causes(role: Role) -> set[str]:
    """A step costs something only once a later request has carried what it brought in."""
    named = {Read: "tool", Spawn: "child", Compact: "compaction"}
    carried = [step for step in role.steps if not isinstance(step, Fail)][:-1]
    return {"setup", "prompt", "output"} | {named[type(step)] for step in carried if type(step) in named}


def _causes_billed(reports: Reports, ledger: Ledger) -> Iterator[str]:
    """The rates are agenttop's, which Claude Code's own total has confirmed."""
    other, compaction = (
        sum((item["cost_usd"] for item in reports.profile["items"] if item["cause"] == cause), 0.0)
        for cause in ("other", "compaction")
    )
    if other > _MOST_UNEXPLAINED * (total := reports.profile["priced_cost_usd"]):
        yield f"the profile cannot explain ${other:.4f} of ${total:.4f}: it misses rows that hold part of the prompts"
    calls = (
        Request(id="", model=bill.model, at=time.time(), tokens=Tokens(**bill.tokens))
        for bill in ledger.bills
        if bill.compacts
    )
    billed = sum((Prices({}).of(call) or 0.0 for call in calls), 0.0)
    yield from _differs("the profile's compaction", compaction, "the ledger has", billed)


def _conduct(scene: Scene, ledger: Ledger) -> Iterator[str]:
    """That Claude Code, and the guard in it, did what the scene is there to test."""
    ran = [role for role, above in scene.main.cast() if above and role.status != "refused"]
    for what, found, expected in (
        ("ran in the background", ledger.in_background, {role.name for role in ran if scene.at_terminal}),
        ("handed back", ledger.handed_back, {role.name for role in ran if role.answer and scene.hands_back}),
    ):
        if found != expected:
            yield f"Claude Code's defaults have changed: {sorted(found)} {what}, not {sorted(expected)}"
    for step in scene.main.steps:
        if isinstance(step, Resume) and step.refusal not in (result := ledger.resumes.get(step.role, "")):
            yield f"the guard should have refused the message to {step.role!r}, whose result was {result!r}"
    for words in scene.told:
        if words not in ledger.heard_by_main:
            yield f"the main conversation was never told {words!r}"
    for kind in scene.writes:
        if kind not in ledger.kinds_written:
            yield f"Claude Code's defaults have changed: it wrote no {kind}, which the scene is there to bring about"


def _agents(reports: Reports) -> dict[str, Json]:
    return {agent["description"]: agent for agent in reports.tree["agents"]}


def _differs(what: str, given: object, source: str, expected: object) -> Iterator[str]:
    if isinstance(given, float) and isinstance(expected, float) and isclose(given, expected, abs_tol=1e-6):
        return
    if given != expected:
        yield f"{what}: agenttop gives {given!r}, but {source} {expected!r}"
