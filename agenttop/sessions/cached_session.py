"""A session as the store keeps it, ready to show, with what is needed to tell whether it still holds."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from msgspec import convert, msgpack

from agenttop.claude.liveness import SETTLE_SECONDS, LifeSigns
from agenttop.model.entry import Entry, Trail
from agenttop.model.record import Record
from agenttop.model.session import Liveness, Session
from agenttop.model.usage import Bill, Request

Fetch = Callable[[str, str], Sequence[Entry]]  # The entries in that file, of that agent.
_unpack_requests = msgpack.Decoder(tuple[Request, ...]).decode


class CachedSession(Record, frozen=True, kw_only=True):
    stamp: tuple[int, int]  # Of the files, and of the prices.
    signs: LifeSigns
    judged_at: float
    teammates: dict[str, float]
    session: Session

    def hold_under(self, liveness: Liveness) -> bool:
        """Whether, with the same files, the judge would say the same again."""
        has_settled = not liveness.live or self.judged_at - self.signs.last_at > SETTLE_SECONDS
        return has_settled and liveness == self.session.liveness


def pack(figures: CachedSession) -> bytes:
    """Raises UnicodeError for a path that is no text, and TypeError for a transcript's text."""
    return msgpack.encode(figures, enc_hook=_pack_lazy)


def unpack(data: bytes, fetch: Fetch) -> CachedSession:
    def unpack_lazy(kind: type, fields: Any) -> Bill | Trail:
        if kind is Bill:
            return Bill(partial(_unpack_requests, fields[0]), fields[1])
        path, source, count, entries = fields
        return Trail(
            path, source, count, partial(fetch, path, source) if source else partial(convert, entries, list[Entry])
        )

    return msgpack.decode(data, type=CachedSession, dec_hook=unpack_lazy)


def _pack_lazy(value: object) -> object:
    if isinstance(value, Bill):
        return msgpack.encode(value.requests), value.checksums
    if isinstance(value, Trail):  # Entries stay with their file, unless they were put together from several.
        return value.path, value.source, value.count, None if value.source else value.entries
    raise TypeError(f"the store holds no {type(value).__name__}")
