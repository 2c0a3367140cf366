"""Up to 2.1.172, a result's row can come before its call's. It was then read without knowing what it answers."""

from __future__ import annotations

import os

from agenttop.claude.transcripts.outcomes import take_awaited_result
from agenttop.claude.transcripts.records import Stream
from agenttop.claude.transcripts.repair import decoded
from agenttop.claude.transcripts.schema import ROW, Row
from agenttop.claude.transcripts.texts import text_in
from agenttop.claude.values import open_regular, read_at
from agenttop.model.entry import Entry

_LOOK_BACK = 100  # Entries. The two rows are written at about the same moment, so they lie close together.


def take_early_result(stream: Stream, call: str) -> None:
    """Look into an awaited result that has come already. The stream keeps no text, so its row is read again."""
    earlier = [entry for entry in stream.entries[-_LOOK_BACK:] if entry.call == call]
    if not earlier or earlier[0].kind != "result":
        return
    result = earlier[0]
    row = _row_of(stream.path, result)
    if row is None or row.message is None:
        return
    for block in row.message.blocks:
        if block.tool_use_id == call:
            take_awaited_result(stream, result, text_in(block.content), row.tool_use_result)
            return


def _row_of(path: str, entry: Entry) -> Row | None:
    try:
        file, _ = open_regular(path)
        try:
            return decoded(read_at(file, entry.offset, entry.length), ROW)
        finally:
            os.close(file)
    except OSError:
        return None
