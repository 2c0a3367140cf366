"""Finds the project's newest session, and notices when one begins after the session on show."""

from __future__ import annotations

from agenttop.sessions.project import Project, newest_of

_MOST_SECONDS_BEHIND = 60  # A session that last wrote longer than this before the one on show is not newer.


class SessionSelector:
    """Compares each look at the project's sessions with the one before."""

    def __init__(self, project: Project) -> None:
        self.newer: str | None = None  # This is the transcript that the screen offers to switch to.
        self._project = project
        self._last_times: dict[str, float] | None = None

    def update(self, current: str | None, current_is_live: bool) -> str | None:
        """Update `newer`, and return the project's newest session."""
        times = self._project.last_times()
        if begun := self._newly_active(times, current, current_is_live):
            self.newer = max(begun, key=times.__getitem__)
        elif self.newer not in times or self.newer == current:
            self.newer = None
        self._last_times = times
        return newest_of(times)

    def _newly_active(self, times: dict[str, float], current: str | None, current_is_live: bool) -> list[str]:
        if self._last_times is None:
            return []
        earliest = times.get(current or "", 0) - _MOST_SECONDS_BEHIND
        active = []
        for path, last_at in times.items():
            if path == current or last_at < earliest:
                continue
            is_new = path not in self._last_times
            # Of two sessions that run side by side, neither is newer for having written last.
            if is_new or (last_at > self._last_times[path] and not current_is_live):
                active.append(path)
        return active
