"""This module decides whether a session is still running. It is the one place that looks at processes."""

import os
import sys
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from agenttop.claude.layout import folder_entries, registry_folder
from agenttop.claude.values import Json, as_count, as_str, read_json
from agenttop.model.record import Record
from agenttop.model.session import Liveness

QUIET_SECONDS = 15 * 60  # A shell call may take ten minutes.
SETTLE_SECONDS = 30  # How long a last word with no stop reason may still be followed by more.
_ASKING_SECONDS = 12 * 3600  # A permission prompt may be left overnight.
_START_SLACK = 5.0  # By so many seconds a process may seem to have begun after its own session.
# These are places among the fields that follow the program's name in /proc/PID/stat.
_STATE_FIELD = 0
_START_TIME_FIELD = 19


class LifeSigns(Record, frozen=True, kw_only=True):
    """This is what a session's files say of its life."""

    closed: bool  # The last thing written is Claude Code's closing total.
    last_at: float


class Registration(Record, frozen=True, kw_only=True):
    """A registration is one `sessions/PID.json`. It is no heartbeat, and a crash leaves it behind."""

    session: str
    pid: int
    process_start: str  # It tells this process from a later one with the same pid.
    domain: str  # The machine and the namespace in which the pid has its meaning.
    started: float | None
    waiting_for: str | None  # What it waits for from the user, in Claude Code's words.
    idle_since: float | None
    busy: bool = False
    status_since: float | None = None
    cwd: str = ""
    name: str = ""  # The session's name, if somebody chose it.
    pane: str = ""  # Its id in tmux, such as `%3`.


Probe = Callable[[Registration], bool | None]  # It says whether the process runs, or None if it cannot see.


def read_registry(config: Path) -> dict[str, list[Registration]]:
    """Return the registrations by session id. Two processes can run one session."""
    # The *.key files beside these are secrets.
    paths = [entry.path for entry in folder_entries(registry_folder(config)) if entry.name.endswith(".json")]
    registry: dict[str, list[Registration]] = {}
    for path in sorted(paths):
        with suppress(OSError, ValueError):
            registration = _registration(read_json(path))
            registry.setdefault(registration.session, []).append(registration)
    return registry


def _registration(fields: Json) -> Registration:
    status = fields.get("status")
    status_since = _seconds(fields.get("statusUpdatedAt"))
    waiting_for = as_str(fields.get("waitingFor")) or None
    return Registration(
        session=as_str(fields.get("sessionId")),
        pid=as_count(fields.get("pid")),
        process_start=str(fields.get("procStart") or ""),
        domain=as_str(fields.get("pidDomain")),
        started=_seconds(fields.get("startedAt")),
        waiting_for=waiting_for if status == "waiting" else None,
        idle_since=status_since if status == "idle" else None,
        busy=status == "busy",
        status_since=status_since,
        cwd=as_str(fields.get("cwd")),
        name="" if fields.get("nameSource") == "derived" else as_str(fields.get("name")),
        pane=as_str(fields.get("tmux")).rpartition(".")[2],  # The whole is `SESSION:@WINDOW.%PANE`.
    )


def _seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) and milliseconds > 0 else None


def liveness(registered: Iterable[Registration], probe: Probe, signs: LifeSigns, now: float) -> Liveness:
    """Decide by the session's processes where they can be seen, and else by its files."""
    answers = [(entry, probe(entry)) for entry in _newest_first(registered)]
    alive = [entry for entry, is_running in answers if is_running]
    if alive:
        # With two processes on one session, agents of the older one are still alive.
        return _living(alive[0], certain=True, started=alive[-1].started)
    unseen = [entry for entry, is_running in answers if is_running is None]
    if unseen:
        return _by_files(unseen[0], signs, now)
    if answers:
        return Liveness(live=False, certain=True)
    return _by_files(None, signs, now)


def _by_files(unseen: Registration | None, signs: LifeSigns, now: float) -> Liveness:
    """A session is over once it has closed or been quiet for long. `unseen` is a process out of our sight."""
    patience = _ASKING_SECONDS if unseen and unseen.waiting_for else QUIET_SECONDS
    if signs.closed or now - signs.last_at > patience:
        return Liveness(live=False, certain=signs.closed)
    if unseen is None:
        return Liveness(live=True)
    return _living(unseen, certain=False, started=unseen.started)


def _newest_first(registered: Iterable[Registration]) -> list[Registration]:
    return sorted(registered, key=lambda entry: entry.started or 0, reverse=True)


def in_charge(registered: Iterable[Registration], probe: Probe) -> Registration | None:
    """Return the newest of one session's registrations whose process is seen to run."""
    return next(filter(probe, _newest_first(registered)), None)


def awaiting_permission(
    registry: Mapping[str, list[Registration]], probe: Probe, but_for: Container[str]
) -> tuple[Registration, ...]:
    """Return the sessions that ask for a permission, except those in `but_for`. The longest wait comes first."""
    waiting = []
    for session, registered in registry.items():
        if session in but_for or not any(entry.waiting_for for entry in registered):
            continue
        current = in_charge(registered, probe)
        if current and is_permission(current.waiting_for):
            waiting.append(current)
    return tuple(sorted(waiting, key=lambda entry: entry.status_since or 0))


def is_permission(waiting_for: str | None) -> bool:
    return (waiting_for or "").startswith("permission")


def _living(entry: Registration, certain: bool, started: float | None) -> Liveness:
    return Liveness(
        live=True,
        certain=certain,
        waiting_for=entry.waiting_for,
        idle_since=entry.idle_since,
        process_started=started,
        busy=entry.busy,
    )


def probe_process(entry: Registration) -> bool | None:
    """Say whether the process that wrote the entry still runs, or return None if it is out of our sight."""
    if not entry.pid or not _is_our_domain(entry.domain):
        return None
    if sys.platform == "linux" and entry.process_start.isdigit():
        return _probe_in_proc(entry)
    return _probe_with_psutil(entry)


def _probe_in_proc(entry: Registration) -> bool | None:
    try:
        status = _status_of(entry.pid)
    except (FileNotFoundError, ProcessLookupError):
        return False
    except OSError:
        return None
    fields = status.rpartition(b")")[2].decode().split()  # The program's name ends in a bracket, and may hold spaces.
    is_zombie = fields[_STATE_FIELD] == "Z"
    return not is_zombie and fields[_START_TIME_FIELD] == entry.process_start


def _probe_with_psutil(entry: Registration) -> bool | None:
    import psutil

    try:
        process = psutil.Process(entry.pid)
        # A process that began after the session did has only inherited its number.
        in_time = entry.started is None or process.create_time() <= entry.started + _START_SLACK
        return in_time and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.NoSuchProcess, OverflowError):
        return False
    except psutil.Error:
        return None


def _status_of(pid: int) -> bytes:
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
        return file.read(4096)


def _is_our_domain(domain: str) -> bool:
    """On Linux a domain is `linux:MACHINE-ID:PID-NAMESPACE`."""
    if sys.platform != "linux":
        return not domain.startswith("linux")
    return domain in ("", _linux_domain())


@cache
def _linux_domain() -> str:
    machine = ""
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
        machine = Path("/etc/machine-id").read_text().strip()
    return f"linux:{machine}:{namespace}"
