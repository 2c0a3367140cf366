"""Which session is on show, and whether a newer one has begun."""

from __future__ import annotations

from agenttop.sessions.project import Project


class SessionSelector:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[str, float] | None = None
        self.newer: str | None = None

    def look(self, current: str | None, current_is_live: bool) -> str | None:
        """Update `newer`, and return the project's newest session."""
        times = self._project.last_times()
        known = times if self._known is None else self._known
        # Of two sessions that run side by side, neither is newer for having written last.
        fresh = [
            path
            for path, at in times.items()
            if path != current
            and at >= times.get(current or "", 0) - 60
            and (path not in known or (at > known[path] and not current_is_live))
        ]
        still = self.newer if self.newer in times and self.newer != current else None
        self.newer = max(fresh, key=times.__getitem__, default=still)
        self._known = times
        return max(times, key=lambda path: (times[path], path), default=None)
