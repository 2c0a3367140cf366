"""macOS reports a file event under the real path, whatever name was watched."""

import os
import shutil

import pytest
from watchdog import events

from agenttop.sessions.watcher import Watcher


@pytest.fixture
def linked(scratch_home, monkeypatch):
    """A watcher of a folder under a linked ~/.claude, which hears only the events that it is handed."""
    real = scratch_home / "dotfiles"
    (real / "projects").mkdir(parents=True)
    try:
        (scratch_home / ".claude").symlink_to(real, target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make symlinks")
    if not (scratch_home / ".claude").exists():
        pytest.skip("Wine makes no symlinks")
    monkeypatch.setattr(Watcher, "dispatch", lambda *_: None)
    heard, named = [], scratch_home / ".claude" / "projects"
    watcher = Watcher(heard.append)
    assert watcher.watch({named: True})
    heard.clear()
    yield watcher, heard, named, real / "projects"
    watcher.close()


def test_an_event_with_the_real_path_is_heard_under_the_watched_name(linked):
    watcher, heard, named, real = linked
    watcher.on_any_event(events.FileModifiedEvent(str(real / "shop" / "a.jsonl")))
    watcher.on_any_event(events.FileMovedEvent(str(real.parent / "b.new"), str(real / "b.jsonl")))
    watcher.on_any_event(events.FileModifiedEvent(f"{real}-old{os.sep}c.jsonl"))
    assert heard == [str(named / "shop" / "a.jsonl"), str(named / "b.jsonl")]


def test_a_folder_that_is_made_anew_under_its_real_path_is_watched_anew(linked):
    watcher, heard, named, real = linked
    shutil.rmtree(real)
    real.mkdir()
    watcher.on_any_event(events.DirDeletedEvent(str(real)))
    heard.clear()
    assert (watcher.watch({named: True}), heard) == (True, [str(named)])
