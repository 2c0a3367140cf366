"""The board's reader thread. It follows every session, and posts a board when something has changed."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agenttop.claude.layout import projects_folder, registry_folder, session_id
from agenttop.features.board.builder import BoardBuilder
from agenttop.features.board.session_index import SessionIndex
from agenttop.model.board import Board
from agenttop.sessions.following import STOP_WAIT_SECONDS, describe_failure, open_watcher
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.scan_schedule import Interval, ScanSchedule
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.sessions.watcher import Watcher

_TICK = 3.0  # The thread wakes this often, since processes die and time passes with no event to say so.
_LONGEST_UNSCANNED = 60.0
_FIRST_READ_SECONDS = 0.06  # The first board shows whatever can be read in this time.
_READ_SECONDS = 0.25


class BoardMonitor:
    """The public methods are for the screen's thread. The reader thread rests while the board is hidden."""

    def __init__(self, world: World, post: Callable[[Board], object]) -> None:
        self._world = world
        self._post = post
        self._thread = threading.Thread(target=self._run, name="board", daemon=True)
        self._woken = threading.Event()
        self._shown = threading.Event()
        self._stopping = threading.Event()
        self._changed_paths: set[str] = set()
        self._scans = ScanSchedule(
            routine=Interval(cpu_share=0.001, shortest=_TICK, longest=_LONGEST_UNSCANNED),
            polling=Interval(cpu_share=0.05, shortest=1.0),
            on_request=Interval(cpu_share=0.05),
        )
        # However much is written, reading it takes about a fifth of a core at most: one part work to four of rest.
        self._rest = Interval(cpu_share=0.25, shortest=0.25, longest=_TICK)
        self._is_saved = False
        self._current: str | None = None
        self._board = Board()
        self._must_post = True  # A board that has just been shown needs one, even if it is the same as the last.
        self._project_inputs: object = None

    def start(self) -> None:
        self._thread.start()

    def show(self, current: str | None) -> None:
        """Say that the board is on show. `current` is the session behind it, which says which project is this one."""
        self._current = current
        self._must_post = True
        self._shown.set()
        self._woken.set()

    def hide(self) -> None:
        """Read nothing until the board is shown again."""
        self._shown.clear()

    def stop(self) -> None:
        self._stopping.set()
        self._shown.set()
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(STOP_WAIT_SECONDS)

    def _on_change(self, path: str) -> None:
        self._changed_paths.add(path)
        self._woken.set()

    def _run(self) -> None:
        try:
            self._repository = SessionRepository(self._world)
            self._index = SessionIndex(self._repository)
            self._builder = BoardBuilder(self._repository)
            self._index.scan()
            self._index.catch_up(_FIRST_READ_SECONDS, live_only=True)
            self._publish()
            self._shown.wait()
            with open_watcher(self._on_change) as watcher:
                while self._shown.wait() and not self._stopping.is_set():
                    self._step(watcher)
            self._index.save()
        except Exception as error:
            # The last board must not pass for a live one.
            self._post(replace(self._board, failure=describe_failure(error)))

    def _step(self, watcher: Watcher) -> None:
        """Read what has changed and publish it. If that was all, wait for more."""
        self._woken.clear()
        self._handle_changed_paths()
        if self._scans.is_due:
            self._scan(watcher)
        started = time.thread_time()
        self._index.review()
        self._index.catch_up(_READ_SECONDS)
        self._publish()
        if self._index.is_behind:
            return
        cpu_seconds = time.thread_time() - started
        if not self._is_saved:
            self._index.save()
            self._is_saved = True
        self._stopping.wait(self._rest.after(cpu_seconds))
        self._woken.wait(min(_TICK, self._scans.due_at - time.monotonic()))

    def _handle_changed_paths(self) -> None:
        # The watcher's thread adds to the set meanwhile, so it is emptied one path at a time.
        paths = [self._changed_paths.pop() for _ in range(len(self._changed_paths))]
        registry = str(registry_folder(self._world.claude_dir))
        has_registry_changed = False
        for path in paths:
            if path == registry:
                has_registry_changed = True
                self._scans.request_soon()
            elif os.path.dirname(path) == registry:
                has_registry_changed = True
            elif not self._index.note_change(path):
                self._scans.request_soon()
        if has_registry_changed:
            self._repository.refresh_registry()

    def _scan(self, watcher: Watcher) -> None:
        claude_dir = self._world.claude_dir
        all_watched = watcher.watch({projects_folder(claude_dir): True, registry_folder(claude_dir): False})
        started = time.thread_time()
        self._repository.refresh_registry()
        found_change = self._index.scan()
        missed_an_event = self._scans.has_scanned and found_change and not self._changed_paths
        self._scans.record_scan(time.thread_time() - started, all_watched, missed_an_event)

    def _publish(self) -> None:
        board = self._builder.board(self._index.history(), self._index.unread, self._index.unread_until)
        board = replace(board, here=self._paths_in_this_project(board))
        if board != self._board or self._must_post:
            self._board = board
            self._must_post = False
            self._post(board)

    def _paths_in_this_project(self, board: Board) -> frozenset[str] | None:
        """Return the paths of this project's rows. They are worked out only on show, and when the rows change."""
        current = self._current
        inputs = (current, {row.path for row in board.rows})
        if not self._shown.is_set() or inputs == self._project_inputs:
            return self._board.here
        self._project_inputs = inputs
        transcripts = self._repository.project().transcripts()
        if current and current not in transcripts:
            transcripts = self._repository.project(self._repository.world_of(current)).transcripts()
        ids = set(map(session_id, transcripts))
        # Going by the project's name too brings in the sessions of its worktrees.
        names = {row.project for row in board.rows if row.id in ids and row.cwd}
        return frozenset(row.path for row in board.rows if row.id in ids or row.project in names)
