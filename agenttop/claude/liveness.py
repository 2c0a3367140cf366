"""Whether a session is still running. The one place that looks at processes."""

import os
import sys
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from agenttop.claude.layout import entries
from agenttop.claude.values import as_count, as_str, read_json
from agenttop.model.record import Record
from agenttop.model.session import Liveness

QUIET_SECONDS = 15 * 60  # A shell call may take ten minutes.
SETTLE_SECONDS = 30  # How long a last word with no stop reason may still be followed by more.
_ASKING_SECONDS = 12 * 3600  # A permission prompt may be left overnight.
_START_SLACK = 5.0


class LifeSigns(Record, frozen=True, kw_only=True):
    """What a session's files say of its life."""

    closed: bool  # The last thing written is Claude Code's closing total.
    last_at: float


class Registration(Record, frozen=True, kw_only=True):
    """One `sessions/PID.json`. It is no heartbeat, and a crash leaves it behind."""

    session: str
    pid: int
    process_start: str
    domain: str
    started: float | None
    waiting_for: str | None
    idle_since: float | None
    busy: bool = False
    status_since: float | None = None
    cwd: str = ""
    name: str = ""  # Only one that somebody chose.
    pane: str = ""  # Its id in tmux, such as `%3`.


Probe = Callable[[Registration], bool | None]


def read_registry(config: Path) -> dict[str, list[Registration]]:
    found: dict[str, list[Registration]] = {}
    # The *.key files beside these are secrets.
    for path in sorted(entry.path for entry in entries(config / "sessions") if entry.name.endswith(".json")):
        with suppress(OSError, ValueError):
            entry = read_json(path)
            status, session = entry.get("status"), as_str(entry.get("sessionId"))
            found.setdefault(session, []).append(
                Registration(
                    session=session,
                    pid=as_count(entry.get("pid")),
                    process_start=str(entry.get("procStart") or ""),
                    domain=as_str(entry.get("pidDomain")),
                    started=_seconds(entry.get("startedAt")),
                    waiting_for=(as_str(entry.get("waitingFor")) or None) if status == "waiting" else None,
                    idle_since=_seconds(entry.get("statusUpdatedAt")) if status == "idle" else None,
                    busy=status == "busy",
                    status_since=_seconds(entry.get("statusUpdatedAt")),
                    cwd=as_str(entry.get("cwd")),
                    name="" if entry.get("nameSource") == "derived" else as_str(entry.get("name")),
                    pane=as_str(entry.get("tmux")).rpartition(".")[2],  # Of `SESSION:@WINDOW.%PANE`.
                )
            )
    return found


def _seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) and milliseconds > 0 else None


def liveness(registered: Iterable[Registration], probe: Probe, signs: LifeSigns, now: float) -> Liveness:
    answers = [(entry, probe(entry)) for entry in sorted(registered, key=lambda entry: -(entry.started or 0))]
    if alive := [entry for entry, answer in answers if answer]:
        # With two processes on one session, agents of the older one are still alive.
        return _living(alive[0], certain=True, started=alive[-1].started)
    unseen = [entry for entry, answer in answers if answer is None]
    if answers and not unseen:
        return Liveness(live=False, certain=True)
    if signs.closed or now - signs.last_at > (_ASKING_SECONDS if unseen and unseen[0].waiting_for else QUIET_SECONDS):
        return Liveness(live=False, certain=signs.closed)
    return _living(unseen[0], certain=False, started=unseen[0].started) if unseen else Liveness(live=True)


def in_charge(registered: Iterable[Registration], probe: Probe) -> Registration | None:
    """Of one session's entries, the newest whose process is seen to run."""
    return next(filter(probe, sorted(registered, key=lambda entry: -(entry.started or 0))), None)


def awaiting_permission(
    registry: Mapping[str, list[Registration]], probe: Probe, but_for: Container[str]
) -> tuple[Registration, ...]:
    """The one that has waited longest first."""
    waiting = (its for key, its in registry.items() if key not in but_for and any(each.waiting_for for each in its))
    found = (entry for its in waiting if (entry := in_charge(its, probe)) and is_permission(entry.waiting_for))
    return tuple(sorted(found, key=lambda entry: entry.status_since or 0))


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
    """Whether the process that wrote the entry still runs; None if it is out of our sight."""
    if not entry.pid or not _is_our_domain(entry.domain):
        return None
    if sys.platform == "linux" and entry.process_start.isdigit():
        try:
            fields = _status_of(entry.pid).rpartition(b")")[2].decode().split()
        except (FileNotFoundError, ProcessLookupError):
            return False
        except OSError:
            return None
        return fields[0] != "Z" and fields[19] == entry.process_start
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
    machine = namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
        machine = Path("/etc/machine-id").read_text().strip()
    return f"linux:{machine}:{namespace}"
