"""A session's cost so far, reading only what was written since the last call."""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

import orjson

from agenttop.claude.layout import Heads
from agenttop.claude.transcripts.billing import merged
from agenttop.claude.transcripts.events import Billed
from agenttop.claude.transcripts.transcript import Transcript
from agenttop.config import ConfigError, load_config
from agenttop.cost.prices import at_the_dearest
from agenttop.folders import cache_folder, preferences_folder
from agenttop.hooks.memory import memory
from agenttop.hooks.spawn import Spawn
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
    world = World(spawn.config, spawn.project, Path.home(), cache=cache_folder())
    try:
        world = world._replace(options=load_config(preferences_folder()))
    except ConfigError as error:
        spawn.faults.append(f"going on with list prices: {error}")
    with memory(spawn, "spend", *_TABLES) as db:
        if db.execute("SELECT own FROM prices").fetchall() != [(own := repr(world.options.prices),)]:
            _start_afresh(db, world, spawn, own)
        known = {os.fsdecode(path): rest for path, *rest in db.execute("SELECT * FROM files")}
        price = world.price
        for path in spawn.files:
            if path.endswith((".jsonl", ".record")):
                with suppress(OSError):
                    _read_on(db, path, price, *known.get(path, ("", 0)))
        ours = "FROM responses WHERE id NOT IN inherited"
        unpriced = [_request(data) for (data,) in db.execute(f"SELECT request {ours} AND cost IS NULL")]
        guessed = sum(at_the_dearest(request, world.options.prices.values()) for request in unpriced)
        return db.execute(f"SELECT TOTAL(cost) {ours}").fetchone()[0] + guessed, sorted({r.model for r in unpriced})


def _request(data: bytes) -> Request:
    request = Request._make(orjson.loads(data))
    return request._replace(tokens=Tokens._make(request.tokens))


def _start_afresh(db: sqlite3.Connection, world: World, spawn: Spawn, own_prices: str) -> None:
    from agenttop.library.branch import inheritance_of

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
    transcript.tail.offset = 0 if path.endswith(".record") else offset  # A call's model is in an earlier row.
    transcript.read()
    for stream in transcript.streams.values():
        for request in (event.request for event in stream.events if isinstance(event, Billed)):
            for (data,) in db.execute("SELECT request FROM responses WHERE id = ?", (request.id,)):
                request = merged(_request(data), request)
            row = request.id, request.model, price(request), orjson.dumps(request, default=list)
            db.execute("REPLACE INTO responses VALUES (?, ?, ?, ?)", row)
    # A gateway's response is known by its first row, so the next call has to start there.
    resume = transcript.tail.offset if transcript.own.gateway.offset is None else transcript.own.gateway.offset
    db.execute("REPLACE INTO files VALUES (?, ?, ?)", (os.fsencode(path), str(status.st_ino), resume))
