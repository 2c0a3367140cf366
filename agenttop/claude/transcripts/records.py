"""These records are what is kept of a transcript. They hold no text, so all of them can be stored."""

from typing import Literal
from zlib import crc32

from msgspec import Raw, Struct

from agenttop.claude.transcripts.notices import Word
from agenttop.claude.transcripts.schema import Usage
from agenttop.model.entry import Entry
from agenttop.model.record import Record
from agenttop.model.text import Ref
from agenttop.model.usage import Request

NAME_CHARS = 120

# "returned": with no error, and nothing that tells an answer from a receipt.
State = Literal["launched", "teammate", "completed", "returned", "cut-off", "failed", "stopped", "cancelled"]
# It is queued as the task ends. The delivery, or a poll, can come much later.
Source = Literal["queued", "delivered", "polled"]


def digest_of(data: bytes | Raw, start: int = 0) -> int:
    """Return a checksum joined with the length. Unlike `hash`, it is the same in every process."""
    return crc32(data, start) | len(data) << 32


class Spawn(Record, frozen=True, kw_only=True):
    """A spawn is a call that may start agents."""

    at: float
    place: tuple[int, int]  # The row's offset in its file, and the block's index in the row.
    id: str
    tool: str
    type: str | None
    label: Ref | None
    prompt: Ref | None
    prompt_digest: int | None
    model: str | None
    resumes: str  # In older releases, an agent to wake instead of a new one.


class SpawnResult(Record, frozen=True, kw_only=True):
    """This is what a spawn's result says."""

    at: float
    state: State
    agent: str
    result: Ref
    refusal: str = ""  # If it is an error: what that means where no agent ran, in our words.
    run: str = ""
    task: str = ""
    workflow: Ref | None = None
    remote: bool = False  # It runs in the cloud, so its usage is in no file here.


class Notified(Record, frozen=True, kw_only=True):
    """This records that an agent was told of a task's end or report."""

    at: float
    task: str
    word: Word
    source: Source
    digest: int
    summary: Ref | None
    result: Ref | None


class Sidecar(Record, frozen=True, kw_only=True):
    """This is what an agent's `.meta.json` and its place on disk say."""

    type: str = ""
    label: Ref | None = None
    call: str = ""
    parent: str = ""
    background: bool = False
    model: str = ""
    teammate: str = ""
    phase: Ref | None = None
    run: str = ""


class GatewayResponse(Record, frozen=True, kw_only=True):
    """This describes the latest row of a response whose id tells nothing."""

    key: str
    id: str
    request: str
    stop_reason: str
    prompt: int
    input_came: bool = False


class StreamFacts(Struct, array_like=True, omit_defaults=True, gc=False, kw_only=True):
    """These facts about an agent or its session are learnt on the way. The latest value holds."""

    cwd: str | None = None
    version: str | None = None
    model: str | None = None
    has_context: bool = False  # The release records what an agent was given.
    has_instructions: bool = False
    guard_failed_at: tuple[float, ...] = ()
    guard_ran_at: float | None = None
    listed: dict[str, bool] | None = None  # The agent types on offer, each with whether it is built in.
    credential: str | None = None
    cost: float | None = None  # Claude Code's own total, as of its last exit.
    title: Ref | None = None
    ai_title: Ref | None = None
    type: str | None = None
    call: str | None = None  # The spawn call that `progress` rows name.
    forked: bool = False
    effort: str | None = None
    cost_since: float = 0.0  # After a crash, `cost` starts afresh.


class Stream(Struct, array_like=True, omit_defaults=True, gc=False, kw_only=True):
    """A stream is one agent's part of one file. Its lists only grow: to drop anything is to make a new list."""

    path: str
    agent: str | None  # None for one that was put together from others.
    facts: StreamFacts
    entries: list[Entry] = []
    requests: dict[str, Request] = {}  # Unpriced, and each as of its first row's time.
    spawns: dict[str, Spawn] = {}
    outcomes: dict[str, SpawnResult] = {}
    notices: list[Notified] = []
    relayed: bool = False  # A partial copy, from the parent's `progress` rows.
    # Where the decoding stands.
    input_at: float = 0.0  # When the model was last given something to answer.
    billed: str = ""  # The key of the response that was last billed.
    usage: Usage | None = None  # The usage that it was billed with.
    awaited: dict[str, str] = {}  # The open calls whose results we look into, each with its tool.
    open_shells: set[str] = set()  # The shell calls that have not returned.
    after_command: bool = False
    replaying: bool = False  # A fork's file opens with its parent's message.
    gateway: GatewayResponse | None = None
