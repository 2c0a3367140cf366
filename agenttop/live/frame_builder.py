"""Makes frames from the followed session, as it is now or as it was."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.claude.definitions.settings import depth_limit
from agenttop.features.findings.findings_cache import FindingsCache
from agenttop.features.planning.lint import lint
from agenttop.features.tree.timeline import timeline
from agenttop.live.followed_session import FollowedSession
from agenttop.live.frame import Frame, ReplayPosition, frame_of
from agenttop.model.finding import Finding
from agenttop.model.session import Liveness, Session
from agenttop.model.types import Catalog, DepthLimit


class FrameBuilder:
    """Remembers what the screen has asked to see, and whatever need not be worked out for each frame."""

    def __init__(self, ignored: frozenset[str]) -> None:
        self.findings = FindingsCache(ignored)
        self._ignored = ignored
        self._with_timeline = False
        self._replay_at: float | None = None
        self._moments: tuple[float, ...] = ()
        self._lint_inputs: object = None
        self._lint_findings: tuple[Finding, ...] = ()

    @property
    def is_replaying(self) -> bool:
        return self._replay_at is not None

    def seek(self, at: float | None) -> None:
        """Build frames as of that time, or with None as of now."""
        self._replay_at = at

    def show_timeline(self, shown: bool) -> None:
        self._with_timeline = shown

    def forget_moments(self) -> None:
        """Say that the files have changed, so that a replay has other moments to stop at."""
        self._moments = ()

    def frame(self, followed: FollowedSession | None, catalog: Catalog, liveness: Liveness, now: float) -> Frame:
        if followed is None:
            self.findings.due_at = None
            limit = depth_limit(catalog.settings)
            return replace(frame_of(None, catalog, limit), lint=self._lint(catalog, limit, []))

        replay = self._replay_position(followed)
        session = _session_to_show(followed, replay, liveness, now)
        limit = depth_limit(catalog.settings, session.version, session.deepest)
        progress = followed.reader.progress
        findings: list[Finding] = []
        if progress is None:
            shown_time = replay.now(now) if replay else now
            findings = self.findings.of(session, catalog, limit, followed.prices, shown_time, may_lag=replay is None)
        else:
            self.findings.due_at = None  # Half a session would give false alarms.
        return replace(
            frame_of(session, catalog, limit, findings),
            lint=self._lint(catalog, limit, [name for name, _ in session.listed_types]),
            replay=replay,
            timeline=timeline(session) if self._with_timeline else None,
            progress=progress,
        )

    def _lint(self, catalog: Catalog, limit: DepthLimit, listed_types: list[str]) -> tuple[Finding, ...]:
        inputs = (catalog, limit, listed_types)
        if inputs != self._lint_inputs:
            self._lint_inputs = inputs
            self._lint_findings = tuple(lint(catalog, limit, listed_types, self._ignored))
        return self._lint_findings

    def _replay_position(self, followed: FollowedSession) -> ReplayPosition | None:
        if self._replay_at is None:
            return None
        if not self._moments:
            self._moments = followed.reader.moments()
        if not self._moments:
            return None
        within_session = min(max(self._replay_at, self._moments[0]), self._moments[-1])
        return ReplayPosition(within_session, self._moments)


def _session_to_show(
    followed: FollowedSession, replay: ReplayPosition | None, liveness: Liveness, now: float
) -> Session:
    if replay is None:
        return followed.current(liveness, now)
    if not replay.at_end:
        # It wrote again later, so it was alive. Permission prompts leave no record.
        liveness = Liveness(live=True)
    return followed.at(replay.at, liveness, replay.now(now), replay.at_end)
