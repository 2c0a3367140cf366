"""Adds to a frame what the user may have to be called back for."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.features.board.events import Standing, asking_event, events_of
from agenttop.features.board.session_summary import process_of, summarise_session
from agenttop.live.frame import Frame
from agenttop.sessions.bodies import read_excerpt
from agenttop.sessions.repository import SessionRepository


def with_events(frame: Frame, repository: SessionRepository, now: float) -> Frame:
    """Return the frame with its session's process and events, and with the events of the sessions in its banner."""
    events = tuple(map(asking_event, frame.elsewhere))
    session = frame.session
    if session is None or frame.replay or frame.progress is not None:
        return replace(frame, events=events)
    process = process_of(repository, session)
    summary = summarise_session(session, process, read_excerpt)
    warnings = [finding.rule for finding in frame.findings]
    events += events_of(Standing(session, summary, process, warnings, repository.world.options.budget, now))
    return replace(frame, process=process, events=events)
