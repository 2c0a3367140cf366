"""Shows an assembler only the rows that had been written by some moment, for a replay."""

from __future__ import annotations

from collections.abc import Mapping

from agenttop.claude.transcripts import replay
from agenttop.claude.transcripts.assemble import Assembler
from agenttop.claude.transcripts.records import Stream
from agenttop.sessions.session_file import SessionFile


class Rewinder:
    """Moves an assembler through time. Each step gives it only the files that differ from the step before."""

    def __init__(self, assembler: Assembler) -> None:
        self.assembler = assembler
        self._given: dict[str, Mapping[str, Stream]] = {}

    def move_to(self, moment: float, files: Mapping[str, SessionFile]) -> None:
        for path in self._given.keys() - files.keys():
            del self._given[path]
            self.assembler.put(path, {}, None)
        for path, file in files.items():
            streams = {agent: replay.until(stream, moment) for agent, stream in file.streams.items()}
            if streams != self._given.get(path):
                self.assembler.put(path, streams, file.sidecar)
                self._given[path] = streams


def moments_in(files: Mapping[str, SessionFile]) -> tuple[float, ...]:
    """Return every time at which a row was written to these files."""
    return replay.moments(stream for file in files.values() for stream in file.streams.values())
