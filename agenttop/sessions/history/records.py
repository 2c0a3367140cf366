"""These records are what the history keeps of a session. They hold figures, ids and names, and no text.

They are version 1 of a format that every later release must read, and each is stored as an array of its fields. So
never reorder or remove a field, and use no type that may change. A new field needs a default and a new version.
"""

from zlib import crc32

from msgspec import DecodeError, Struct, msgpack


class _Kept(Struct, frozen=True, array_like=True, gc=False):
    """This is not the model's `Record`, whose encoding is free to change with the store."""


class KeptResponse(_Kept, frozen=True):
    """This has all that a response's price and its identity depend on. `Request` explains the fields."""

    id: str
    model: str
    at: float
    asked: float
    input: int
    output: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int
    context: int
    role: str
    lower_bound: bool
    fast: bool
    us_only: bool
    searches: int
    echo: int
    route: str


class KeptAgent(_Kept, frozen=True, kw_only=True):
    """This is an agent with its responses, those that a branch copied included. `Agent` explains most fields."""

    id: str
    parent: str | None
    depth: int
    kind: str
    type: str | None
    status: str
    started: float | None
    ended: float | None
    ran: bool
    result_size: int  # The length of what it handed back.
    lower_bound: bool
    files: frozenset[int]  # A checksum of the path of each transcript that it was ever read from.
    is_gone: bool  # Some of its responses were in a transcript that has been deleted.
    responses: tuple[KeptResponse, ...]


class KeptSession(_Kept, frozen=True, kw_only=True):
    """This is a session as its own files showed it. `Session` explains most fields."""

    id: str
    place: str  # The name of its folder among Claude Code's project folders.
    has_main: bool  # Its main transcript was on disk at some reading, and not only its subagents.
    cwd: str | None
    opened: float | None
    last_at: float | None
    forked: bool
    skipped: int
    teammates: tuple[str, ...]  # The ids of the sessions that are its teammates in panes of their own.
    agents: tuple[KeptAgent, ...]  # Parents come first.


_CHECKSUM_BYTES = 4
_decode = msgpack.Decoder(KeptSession).decode


def pack(session: KeptSession) -> bytes:
    """Encode a session as MessagePack, after a checksum by which damage is noticed."""
    data = msgpack.encode(session)
    return _checksum(data) + data


def unpack(packed: bytes) -> KeptSession:
    """Decode a session. This raises msgspec's DecodeError if it is damaged."""
    return _decode(verified(packed))


def verified(packed: bytes) -> bytes:
    """Return what follows the checksum. This raises msgspec's DecodeError if the two do not match."""
    if not isinstance(packed, bytes) or packed[:_CHECKSUM_BYTES] != _checksum(packed[_CHECKSUM_BYTES:]):
        raise DecodeError("a session's figures do not match their checksum")
    return packed[_CHECKSUM_BYTES:]


def _checksum(data: bytes) -> bytes:
    return crc32(data).to_bytes(_CHECKSUM_BYTES, "big")


def storable(name: str) -> str:
    """Spell out those bytes of a name on disk that are not valid text, since SQLite cannot hold them."""
    return name.encode(errors="backslashreplace").decode()
