"""A session as the store keeps it, and the rules that say whether that copy is still current.

A cached session is shown without reading any transcript when all three of these are true:

1. The same source code wrote it. The store's checksum covers that, so another release's copy is never found.
2. Its files, the prices and the settings' environment are unchanged: `CachedSession.has_same_inputs`.
3. Its agents would be given the same statuses now: `CachedSession.has_same_statuses`.

`SessionReader.is_behind` asks the second, and `SessionReader.snapshot` the third. `SessionReader.cached_if_current`
asks both, for callers that list many sessions. If either fails, the reader goes on from where each file was left.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from msgspec import msgpack

from agenttop.claude.liveness import SETTLE_SECONDS, LifeSigns
from agenttop.model.entry import Entry, Trail
from agenttop.model.environment import Environment
from agenttop.model.record import Record
from agenttop.model.session import Liveness, Session
from agenttop.model.usage import Bill, Request

# This is given a file's path and an agent's id, and returns that agent's entries in that file.
FetchEntries = Callable[[str, str], Sequence[Entry]]

_unpack_requests = msgpack.Decoder(tuple[Request, ...]).decode
_unpack_entries = msgpack.Decoder(list[Entry]).decode


class Fingerprint(Record, frozen=True, kw_only=True):
    """These checksums change whenever something that a session is made from does."""

    files: int  # It covers each file's path, inode, size and time of change.
    prices: int  # It covers the price list and the user's own prices.


class CachedSession(Record, frozen=True, kw_only=True):
    """An assembled session, with what is needed to tell whether it is still current."""

    session: Session
    fingerprint: Fingerprint | None = None  # It is filled in on saving, since it takes a pass over every file.
    life_signs: LifeSigns
    assembled_at: float
    teammates: dict[str, float]  # When each teammate in a pane of its own began, by name.

    def has_same_inputs(self, fingerprint: Fingerprint, environment: Environment) -> bool:
        """Return whether the files, the prices and the environment are those that the session was made from."""
        return fingerprint == self.fingerprint and environment == self.session.main.work.environment

    def has_same_statuses(self, liveness: Liveness) -> bool:
        """Return whether the same files would give every agent the same status again.

        `liveness` says whether the session's process runs now. An unfinished agent's status depends on that.
        """
        if liveness != self.session.liveness:
            return False
        if not liveness.live:
            return True
        # In a live session, some statuses change by the clock alone until a while after the last write.
        quiet_seconds = self.assembled_at - self.life_signs.last_at
        return quiet_seconds > SETTLE_SECONDS


def pack(cached: CachedSession, with_entries: bool = False) -> bytes:
    """Encode a session for the store, or `with_entries` for a process that is about to need them all.

    Raises UnicodeError for a path that is not valid text, and TypeError if the session holds a transcript's text.
    """
    return msgpack.encode(cached, enc_hook=partial(_pack_lazy_field, with_entries))


def unpack(data: bytes, fetch_entries: FetchEntries) -> CachedSession:
    """Decode a stored session. Its requests and entries are decoded only when somebody asks for them."""

    def unpack_lazy_field(kind: type, fields: Any) -> Bill | Trail:
        if kind is Bill:
            requests, checksums = fields
            return Bill(partial(_unpack_requests, requests), checksums)
        path, source, count, entries = fields
        if entries is None:
            return Trail(path, source, count, partial(fetch_entries, path, source), is_on_disk=True)
        return Trail(path, source, count, partial(_unpack_entries, entries))

    return msgpack.decode(data, type=CachedSession, dec_hook=unpack_lazy_field)


def _pack_lazy_field(with_entries: bool, value: object) -> object:
    if isinstance(value, Bill):
        return msgpack.encode(value.requests), value.checksums
    if isinstance(value, Trail):
        # Entries are stored with their file, unless they were put together from several files.
        entries = msgpack.encode(value.entries) if with_entries or not value.source else None
        return value.path, value.source, value.count, entries
    raise TypeError(f"the store holds no {type(value).__name__}")
