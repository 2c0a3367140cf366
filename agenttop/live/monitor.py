"""The reader thread of the main screen. It follows the files, and posts a frame when something has changed."""

from __future__ import annotations

import gc
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agenttop.claude.definitions.settings import depth_limit
from agenttop.claude.layout import is_subagent_file, registry_folder
from agenttop.claude.liveness import Registration
from agenttop.control.obedience import plugin_obeys
from agenttop.control.state.orders import ordered_in
from agenttop.features.limits.events import limit_events
from agenttop.features.limits.watcher import LimitWatcher
from agenttop.live.followed_session import FollowedSession, asking_elsewhere
from agenttop.live.frame import Frame, frame_of
from agenttop.live.frame_builder import FrameBuilder
from agenttop.live.frame_events import with_events
from agenttop.live.session_selector import SessionSelector
from agenttop.live.watched_folders import agent_folders, session_folders
from agenttop.model.agent import ACTIVE, Status
from agenttop.model.session import Liveness
from agenttop.model.stop_orders import stopping
from agenttop.model.types import Catalog
from agenttop.sessions.following import STOP_WAIT_SECONDS, describe_failure, open_watcher
from agenttop.sessions.pause_orders import paused_in
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.scan_schedule import Interval, ScanSchedule
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.sessions.watcher import Watcher

_TICK = 2.0  # The thread wakes this often, since processes die and time passes with no event to say so.
_LEAST_SECONDS_BETWEEN_FRAMES = 0.05
_FIRST_READ_SECONDS = 0.04  # The first frame shows whatever can be read in this time.
_READ_SECONDS = 0.3
_READING_PER_FRAME_TIME = 10  # While loading, reading gets at least this many times as long as building a frame.

Request = Callable[[], None]  # The screen asks for this to be run on the reader thread.


class Monitor:
    """The public methods are for the screen's thread. All others run on the reader thread."""

    def __init__(self, world: World, transcript: str | None, post: Callable[[Frame], object]) -> None:
        self._world = world
        self._first_transcript = transcript
        self._post = post
        self._thread = threading.Thread(target=self._run, name="reader", daemon=True)
        self._first_frame_painted = threading.Event()
        self._is_stopping = False

        self._inbox: SimpleQueue[str | Request] = SimpleQueue()  # A string is a path that has changed.
        self._requests_made = 0
        self._requests_run = 0
        self._requests_answered = 0
        self._scans = ScanSchedule(
            routine=Interval(cpu_share=0.003, shortest=_TICK, longest=5 * _TICK),
            polling=Interval(cpu_share=0.1, shortest=0.5, longest=_TICK),
            on_request=Interval(shortest=0.25, longest=0.25),
        )

        self._followed: FollowedSession | None = None
        self._is_saved = False
        self._agent_folders: tuple[str, ...] = ()
        self._catalog = Catalog()
        self._liveness = Liveness()

        self._frame_builder = FrameBuilder(world.options.ignore)
        self._limits = LimitWatcher(world)
        self._frame: Frame | None = None
        self._is_frame_stale = True
        self._built_at = 0.0
        self._build_seconds = 0.0

    def start(self) -> None:
        self._thread.start()

    def go_on(self) -> None:
        """Say that the first frame has been painted. The thread waits for that, to leave it the interpreter."""
        self._first_frame_painted.set()

    def stop(self) -> None:
        self._is_stopping = True
        self._first_frame_painted.set()
        self._inbox.put(lambda: None)  # This wakes the thread.
        if self._thread.is_alive():
            self._thread.join(STOP_WAIT_SECONDS)

    def open(self, transcript: str) -> None:
        """Follow another session."""
        self._request(lambda: self._switch_to(transcript))

    def seek(self, at: float | None) -> None:
        """Replay the session as it was at that time, or with None follow it live."""
        self._request(lambda: self._frame_builder.seek(at))

    def show_timeline(self, shown: bool) -> None:
        self._request(lambda: self._frame_builder.show_timeline(shown))

    def refresh(self) -> None:
        """Have a new frame built."""
        self._request(lambda: None)

    def is_idle(self) -> bool:
        """Return whether every request so far has had its frame."""
        return self._requests_made == self._requests_answered

    def _request(self, request: Request) -> None:
        self._requests_made += 1
        self._inbox.put(request)

    # The thread's loop

    def _run(self) -> None:
        try:
            self._repository = SessionRepository(self._world)
            self._enter_project(self._world)
            if self._first_transcript:
                self._follow(self._first_transcript)
            self._look_at_everything()
            self._read_and_publish(_FIRST_READ_SECONDS)
            self._first_frame_painted.wait(_TICK)
            with open_watcher(self._inbox.put) as watcher:
                while not self._is_stopping:
                    self._step(watcher)
            self._save()
        except Exception as error:
            # The last frame must not pass for a live one.
            frame = self._frame or frame_of(None, Catalog(), depth_limit(Catalog().settings))
            self._post(replace(frame, failure=describe_failure(error)))

    def _step(self, watcher: Watcher) -> None:
        """Wait for something to happen, read what has changed, and publish it."""
        is_loading = self._is_behind()
        self._handle_inbox(wait=0 if is_loading else self._seconds_until_due())
        if self._scans.is_due:
            self._scan(watcher)
        earlier_build_seconds = self._build_seconds
        has_built = self._read_and_publish(max(_READ_SECONDS, _READING_PER_FRAME_TIME * self._build_seconds))
        if self._followed and self._followed.has_loaded and not self._is_saved:
            self._save()
        if has_built and not is_loading and self.is_idle():
            # Writes gather meanwhile. One slow frame is no reason to hold back, so the faster of two counts.
            build_seconds = min(earlier_build_seconds, self._build_seconds)
            time.sleep(max(_LEAST_SECONDS_BETWEEN_FRAMES, build_seconds))

    def _seconds_until_due(self) -> float:
        wake_at = self._scans.due_at
        if findings_due_at := self._frame_builder.findings.due_at:
            wake_at = min(wake_at, findings_due_at)
        return max(0, min(_TICK, wake_at - time.monotonic()))

    def _handle_inbox(self, wait: float) -> None:
        try:
            items = [self._inbox.get(timeout=wait)]
        except Empty:
            return
        items += [self._inbox.get_nowait() for _ in range(self._inbox.qsize())]
        registry = str(registry_folder(self._world.claude_dir)) + os.sep
        for item in dict.fromkeys(items):
            if not isinstance(item, str):
                item()
                self._requests_run += 1
                self._is_frame_stale = True
            elif self._followed and self._is_file_of(self._followed, item):
                self._followed.reader.files.check([item])
            elif not item.startswith(registry):  # The registry is read at every step anyway.
                self._scans.request_soon()

    def _is_file_of(self, followed: FollowedSession, path: str) -> bool:
        if path in followed.reader.files.on_disk:
            return True
        return path.startswith(self._agent_folders) and is_subagent_file(path)

    # Choosing the session

    def _enter_project(self, world: World) -> None:
        self._project = self._repository.project(world)
        self._selector = SessionSelector(self._project)
        self._definitions = world.definitions()

    def _switch_to(self, transcript: str) -> None:
        if transcript not in self._project.transcripts():
            if transcript in self._repository.project().transcripts():
                self._enter_project(self._world)
            else:
                self._enter_project(self._repository.world_of(transcript))
        self._save()
        self._follow(transcript)

    def _follow(self, transcript: str) -> None:
        self._followed = FollowedSession(self._repository, transcript)
        # The folder that it was started in decides its types and settings.
        self._definitions = self._repository.world_of(transcript, self._project.world).definitions()
        gc.unfreeze()  # The last session's objects can now be collected.
        self._selector.newer = None
        self._frame_builder.seek(None)
        self._frame_builder.forget_moments()
        self._is_frame_stale = True
        self._is_saved = False
        self._scans.request_now()

    def _save(self) -> None:
        if self._followed:
            self._followed.save()
            self._is_saved = True

    # Scanning

    def _scan(self, watcher: Watcher) -> None:
        started = time.thread_time()
        expects_nothing = not self._scans.is_requested and not self._is_behind()
        self._look_at_everything()
        all_watched = watcher.watch(self._watch_targets())
        missed_an_event = expects_nothing and self._is_behind() and self._inbox.empty()
        self._scans.record_scan(time.thread_time() - started, all_watched, missed_an_event)

    def _look_at_everything(self) -> None:
        """Check the project's sessions, the agents' definitions and the followed session's files."""
        earlier_newer = self._selector.newer
        newest = self._selector.update(self._followed_path(), self._liveness.live)
        if self._followed is None and newest:
            self._switch_to(newest)
        catalog = self._definitions.load()
        if catalog != self._catalog:
            self._catalog = catalog
            self._is_frame_stale = True
        if self._selector.newer != earlier_newer:
            self._is_frame_stale = True
        if self._followed:
            self._followed.reader.scan()
            self._check_related_sessions(self._followed)

    def _watch_targets(self) -> dict[Path, bool]:
        """Return the paths to watch, with True for those that are watched recursively."""
        transcript = self._followed_path()
        self._agent_folders = agent_folders(self._repository.locator, transcript) if transcript else ()
        targets = dict.fromkeys(session_folders(self._project, transcript), False)
        for folder in (*self._definitions.watched(), *map(Path, self._agent_folders)):
            targets[folder] = True
        return targets

    def _followed_path(self) -> str | None:
        return self._followed.reader.path if self._followed else None

    # Reading

    def _is_behind(self) -> bool:
        return self._followed is not None and self._followed.reader.is_behind

    def _read_and_publish(self, read_seconds: float) -> bool:
        """Return True if a frame was built."""
        if self._followed:
            self._read(self._followed, read_seconds)
        started = time.monotonic()
        has_built = self._publish()
        self._build_seconds = time.monotonic() - started
        self._requests_answered = self._requests_run
        return has_built

    def _read(self, followed: FollowedSession, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while followed.reader.read_piece():
            self._is_frame_stale = True
            self._frame_builder.forget_moments()
            if not followed.has_loaded:
                gc.freeze()  # What the first reading keeps is kept for good. To sweep it again and again stalls keys.
            if time.monotonic() > deadline or self._is_stopping:
                break
        if not followed.has_loaded:
            self._check_related_sessions(followed)

    def _check_related_sessions(self, followed: FollowedSession) -> None:
        if followed.reader.is_behind or self._frame_builder.is_replaying:
            return
        now = self._world.clock()
        if followed.check_related_sessions(self._read_liveness(now), now):
            self._is_frame_stale = True

    def _read_liveness(self, now: float) -> Liveness:
        self._repository.refresh_registry()
        return self._followed.reader.liveness(now) if self._followed else Liveness()

    # Publishing

    def _publish(self) -> bool:
        """Build a frame if anything may have changed, and post it if it differs. Return True if one was built."""
        now = self._world.clock()
        liveness = self._read_liveness(now)
        orders = ordered_in(self._world.state, self._followed.reader.id) if self._followed else frozenset()
        elsewhere = asking_elsewhere(self._repository, self._followed)
        if not self._needs_frame(liveness, orders, elsewhere):
            return False
        self._is_frame_stale = False
        self._liveness = liveness
        self._built_at = time.monotonic()
        frame = replace(
            self._frame_builder.frame(self._followed, self._catalog, liveness, now),
            project=str(self._project.root),
            newer=self._selector.newer,
            prices=self._repository.prices,
            elsewhere=elsewhere,
        )
        if frame.session:
            in_force = () if frame.replay else orders
            has_plugin = plugin_obeys(self._world, frame.session.id)
            frame = replace(frame, orders=orders, stopping=stopping(frame.session, in_force), plugin_obeys=has_plugin)
        frame = self._with_pauses(frame)
        frame = with_events(frame, self._repository, now)
        outlook = self._limits.outlook(frame.session, now)
        frame = replace(frame, outlook=outlook, events=frame.events + limit_events(outlook, frame.session))
        if frame != self._frame:
            self._frame = frame
            self._post(frame)
        return True

    def _with_pauses(self, frame: Frame) -> Frame:
        session = frame.session
        if session is None or frame.replay:
            return frame
        pauses = paused_in(self._world, session.id)
        reached = stopping(session, pauses)
        pausing = frozenset(agent for agent in reached if session.agents[agent].status is Status.RUNNING)
        return replace(frame, pauses=pauses, pausing=pausing)

    def _needs_frame(self, liveness: Liveness, orders: frozenset[str], elsewhere: tuple[Registration, ...]) -> bool:
        frame = self._frame
        if frame is None or self._is_frame_stale:
            return True
        if liveness != self._liveness or orders != frame.orders or elsewhere != frame.elsewhere:
            return True
        if self._limits.outlook(frame.session, self._world.clock()) != frame.outlook:
            return True
        findings_due_at = self._frame_builder.findings.due_at
        if findings_due_at is not None and time.monotonic() >= findings_due_at:
            return True
        # Some statuses depend on how long an agent has been silent.
        is_active = frame.session is not None and frame.session.main.status in ACTIVE
        return is_active and time.monotonic() - self._built_at > 2 * _TICK
