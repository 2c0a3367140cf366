"""Whether a session is still running. The one place that looks at processes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agenttop.claude.values import as_count, as_str, read_json
from agenttop.model.session import Liveness

QUIET_SECONDS = 15 * 60  # A shell call may take ten minutes.
_ASKING_SECONDS = 12 * 3600  # A permission prompt may be left overnight.
_START_SLACK = 5.0


class Registration(NamedTuple):
    """One `sessions/PID.json`. It is no heartbeat, and a crash leaves it behind."""

    session: str
    pid: int
    process_start: str
    domain: str
    started: float | None
    waiting_for: str | None
    idle_since: float | None
    busy: bool = False


Probe = Callable[[Registration], bool | None]


def read_registry(config: Path) -> dict[str, list[Registration]]:
    found: dict[str, list[Registration]] = {}
    # The *.key files beside these are secrets.
    for path in sorted(config.glob("sessions/*.json")):
        with suppress(OSError, ValueError):
            entry = read_json(path)
            status, session = entry.get("status"), as_str(entry.get("sessionId"))
            found.setdefault(session, []).append(
                Registration(
                    session,
                    as_count(entry.get("pid")),
                    str(entry.get("procStart") or ""),
                    as_str(entry.get("pidDomain")),
                    _seconds(entry.get("startedAt")),
                    (as_str(entry.get("waitingFor")) or None) if status == "waiting" else None,
                    _seconds(entry.get("statusUpdatedAt")) if status == "idle" else None,
                    status == "busy",
                )
            )
    return found


def _seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) and milliseconds > 0 else None


def liveness(entries: list[Registration], probe: Probe, closed: bool, last_at: float, now: float) -> Liveness:
    answers = [(entry, probe(entry)) for entry in sorted(entries, key=lambda entry: -(entry.started or 0))]
    if entry := next((entry for entry, alive in answers if alive), None):
        # With two processes on one session, agents of the older one are still alive.
        started = min(each.started or 0 for each, alive in answers if alive) or None
        return Liveness(True, True, entry.waiting_for, entry.idle_since, started, entry.busy)
    entry = next((entry for entry, alive in answers if alive is None), None)
    if answers and entry is None:
        return Liveness(False, True)
    if closed or now - last_at > (_ASKING_SECONDS if entry and entry.waiting_for else QUIET_SECONDS):
        return Liveness(False, closed)
    return (
        Liveness(True, False, entry.waiting_for, entry.idle_since, entry.started, entry.busy)
        if entry
        else Liveness(True)
    )


def probe_process(entry: Registration) -> bool | None:
    """Whether the process that wrote the entry still runs; None if it is out of our sight."""
    if not entry.pid or not _is_our_domain(entry.domain):
        return None
    if sys.platform == "linux" and entry.process_start.isdigit():
        try:
            fields = Path(f"/proc/{entry.pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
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


def _is_our_domain(domain: str) -> bool:
    """On Linux a domain is `linux:MACHINE-ID:PID-NAMESPACE`."""
    if sys.platform != "linux":
        return not domain.startswith("linux")
    machine = namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
        machine = Path("/etc/machine-id").read_text().strip()
    return domain in ("", f"linux:{machine}:{namespace}")
