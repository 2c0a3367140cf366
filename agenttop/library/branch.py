"""What one session inherited from the session that it was branched from."""

from __future__ import annotations

import os

from agenttop.claude.layout import Heads, main_transcripts, session_files
from agenttop.library.inherit import counted_once
from agenttop.library.scan import summaries
from agenttop.model.session import Inheritance, Session
from agenttop.world import World


def inheritance_of(world: World, transcript: str, heads: Heads) -> Inheritance | None:
    """A branch opens with the same message as its origin."""
    first = heads.of(transcript).uuid
    kin = [path for path in main_transcripts(os.path.dirname(transcript)) if first and heads.of(path).uuid == first]
    if len(kin) < 2:
        return None
    family = list(summaries(world, {path: session_files(world.config, path, heads) for path in kin}))
    for whole, own in zip(family, counted_once(family, world.price), strict=False):
        if whole.path == transcript and own.origin:
            kept = {request.id for run in own.runs for request in run.requests}
            copies = [request for run in whole.runs for request in run.requests if request.id not in kept]
            return Inheritance(own.origin, frozenset(r.id for r in copies), max(r.at for r in copies))
    return None


def read_whole(world: World, transcript: str) -> Session:
    return world.read(transcript, inheritance_of(world, transcript, Heads()))
