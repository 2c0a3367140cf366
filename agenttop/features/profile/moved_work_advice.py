"""This module searches for reading that should go to a subagent, and for work that a parent should do itself."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from agenttop.claude.reading_calls import READER_TYPE
from agenttop.features.profile.change_scope import Variant
from agenttop.features.profile.changes import Change
from agenttop.features.profile.course import Course
from agenttop.features.profile.delegate import delegate
from agenttop.features.profile.groups import typed_messages
from agenttop.features.profile.moved_work import Delegation
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.samples import input_samples
from agenttop.features.profile.savings import EditableType, ReadingStretch, Saving
from agenttop.features.profile.stretches import Stretch
from agenttop.features.profile.what_if import WhatIf
from agenttop.model.agent import MAIN, Agent

_MOST_TYPES = 6  # The costliest are tried inline.
_MOST_READINGS = 3  # The costliest are named.


def delegations(types: Sequence[EditableType], what_if: WhatIf, profiler: Profiler, least: float) -> Iterator[Saving]:
    """Yield a saving for the main conversation, and for each type that can spawn, where handing reading over pays."""
    files = {MAIN: ""}
    for editable in types:
        definition = editable.definition
        if definition.can_spawn and definition.allows(READER_TYPE):
            files[definition.name] = definition.path or ""
    for name, path in files.items():
        change = Change(type=name, key="delegate", value=READER_TYPE)
        saves = what_if.saves((change,))
        # It must still pay if the reader answers at the length that real ones do.
        if saves < least or -what_if.forecast((change,), reads_again=True).added_dollars < least:
            continue
        found = what_if.moved_work.delegations(change)
        yield Saving(
            changes=(change,),
            paths=(path,),
            saves=saves,
            stretches=sum([len(delegation.stretches) for delegation in found]),
            readings=tuple(_costliest_readings(found, what_if, profiler)),
        )


def _costliest_readings(found: list[Delegation], what_if: WhatIf, profiler: Profiler) -> list[ReadingStretch]:
    """Each reading takes replays of its own, so the samples choose which are priced."""
    carried = []
    for delegation in found:
        agent = delegation.agent
        cost_of_call: dict[str | None, float] = defaultdict(float)
        for sample in input_samples(agent, profiler.layout(agent), profiler.prices, profiler.since):
            cost_of_call[sample.call] += sample.cost
        for stretch in delegation.stretches:
            carried.append((sum([cost_of_call[call.call] for call in stretch.calls]), delegation, stretch))
    carried.sort(key=lambda each: -each[0])
    readings = [_reading(delegation, stretch, what_if, profiler) for _, delegation, stretch in carried[:_MOST_READINGS]]
    return sorted(readings, key=lambda reading: -reading.carrying_cost)


def _reading(delegation: Delegation, stretch: Stretch, what_if: WhatIf, profiler: Profiler) -> ReadingStretch:
    session = delegation.session
    agent = delegation.agent
    course = delegate(profiler.layout(agent), [stretch], delegation.reader)

    def added_by(course: Course) -> float:
        return what_if.added_by({delegation.key: Variant(course=course)})

    first = stretch.calls[0]
    return ReadingStretch(
        session=session.id if what_if.moved_work.has_many_sessions else "",
        agent=agent.id,
        turn=sum([message.at <= first.at for message in typed_messages(session)]),
        first_call=first.ref(agent.work.trail.path, "input"),
        calls=len(stretch.calls),
        files=tuple(dict.fromkeys(call.path for call in stretch.calls if call.path)),
        carrying_cost=-added_by(Course(turns=course.turns)),
        # The reader is priced without the parent's turns, which are many.
        subagent_cost=added_by(Course(turns=(), spawned=course.spawned)) - added_by(Course(turns=())),
    )


def inlinings(agents: Sequence[Agent], what_if: WhatIf) -> Iterator[Saving]:
    """Yield a saving for each type whose work would have fitted in its parents' windows."""
    spent: Counter[str] = Counter()
    for agent in agents:
        if agent.kind == "subagent" and agent.type:
            spent[agent.type] += agent.own.tokens.total
    for name, _ in spent.most_common(_MOST_TYPES):
        change = Change(type=name, key="inline", value="true")
        yield Saving(changes=(change,), paths=("",), saves=what_if.saves((change,)))
