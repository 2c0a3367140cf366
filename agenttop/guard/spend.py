"""A session's cost so far, reading only what was written since the last call."""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress

import orjson

from agenttop.claude.billing import merged
from agenttop.claude.events import Billed
from agenttop.claude.locate import Heads
from agenttop.claude.transcript import Transcript
from agenttop.guard.memory import memory
from agenttop.guard.spawn import Spawn
from agenttop.model.usage import Pricer, Request, Tokens
from agenttop.world import World

_TABLES = (
    "files (path BLOB PRIMARY KEY, inode TEXT, offset INTEGER)",
    "responses (id TEXT PRIMARY KEY, model TEXT, cost REAL, request BLOB)",
    "inherited (id TEXT PRIMARY KEY)",
    "prices (own TEXT)",
)


def spent(spawn: Spawn) -> tuple[float, list[str]]:
    """Dollars, and the models that have no price."""
    world = World.here(str(spawn.config), str(spawn.project))
    with memory(spawn, "spend", *_TABLES) as db:
        if db.execute("SELECT own FROM prices").fetchall() != [(own := repr(world.options.prices),)]:
            _start_afresh(db, world, spawn, own)
        known = {os.fsdecode(path): rest for path, *rest in db.execute("SELECT * FROM files")}
        price = world.price
        for path in spawn.files:
            if path.endswith(".jsonl"):
                with suppress(OSError):
                    _read_on(db, path, price, *known.get(path, ("", 0)))
        ours = "FROM responses WHERE id NOT IN inherited"
        unpriced = [model for (model,) in db.execute(f"SELECT DISTINCT model {ours} AND cost IS NULL")]
        return db.execute(f"SELECT TOTAL(cost) {ours}").fetchone()[0], unpriced


def _start_afresh(db: sqlite3.Connection, world: World, spawn: Spawn, own_prices: str) -> None:
    from agenttop.history.branch import inheritance_of

    for table in _TABLES:
        db.execute(f"DELETE FROM {table.partition(' ')[0]}")
    db.execute("INSERT INTO prices VALUES (?)", (own_prices,))
    if inheritance := inheritance_of(world, spawn.transcript, Heads()):
        db.executemany("INSERT INTO inherited VALUES (?)", [(key,) for key in inheritance.responses])


def _read_on(db: sqlite3.Connection, path: str, price: Pricer, inode: str, offset: int) -> None:
    status = os.stat(path)
    if inode != str(status.st_ino) or status.st_size < offset:
        offset = 0  # Responses are kept by id, so to read one again does no harm.
    if status.st_size == offset:
        return
    transcript = Transcript(path)
    transcript.tail.offset = offset
    transcript.read()
    for stream in transcript.streams.values():
        for request in (event.request for event in stream.events if isinstance(event, Billed)):
            for (data,) in db.execute("SELECT request FROM responses WHERE id = ?", (request.id,)):
                before = Request._make(orjson.loads(data))
                request = merged(before._replace(tokens=Tokens._make(before.tokens)), request)
            row = request.id, request.model, price(request), orjson.dumps(request, default=list)
            db.execute("REPLACE INTO responses VALUES (?, ?, ?, ?)", row)
    # A gateway's response is known by its first row, so the next call has to start there.
    resume = transcript.tail.offset if transcript.own.gateway.offset is None else transcript.own.gateway.offset
    db.execute("REPLACE INTO files VALUES (?, ?, ?)", (os.fsencode(path), str(status.st_ino), resume))
