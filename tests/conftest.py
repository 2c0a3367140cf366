from pathlib import Path

import pytest
from helpers import Stage
from hypothesis import HealthCheck, settings

from agenttop.control.state.folder import state_folder
from agenttop.folders import cache_folder, data_folder, preferences_folder

settings.register_profile("quick", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=20_000)
settings.load_profile("quick")


def move_home(home, monkeypatch):
    """Stops the run unless each folder that agenttop writes has moved with it."""
    home.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    # platformdirs asks Windows itself, not the environment, unless it is overridden.
    for name in ("LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home / "AppData" / "Local"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    # No test may reach a tmux server that it did not start.
    monkeypatch.setenv("TMUX_TMPDIR", str(home))
    for name in ("TMUX", "TMUX_PANE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    state = Path(state_folder(str(home / ".claude")))
    for folder in (Path.home(), preferences_folder(), cache_folder(), data_folder(), state):
        if not folder.is_relative_to(home):
            pytest.exit(f"the tests would write to {folder}, outside their scratch home")
    return home


@pytest.fixture(autouse=True, scope="session")
def shared_home(tmp_path_factory):
    """For fixtures that outlive one test."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        yield move_home(tmp_path_factory.mktemp("shared").resolve() / "home", monkeypatch)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees the real home or config folder, or settings that change how the screen looks."""
    home = move_home(tmp_path.resolve() / "home", monkeypatch)
    for name in ("NO_COLOR", "FORCE_COLOR", "TEXTUAL_THEME", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("agenttop.claude.definitions.catalog.managed_folder", lambda: home / "managed")
    return home


@pytest.fixture
def stage(scratch_home):
    return Stage(scratch_home)


@pytest.fixture
def events_only(monkeypatch):
    """With no routine scan, whatever reaches the screen took an event."""
    monkeypatch.setattr("agenttop.live.monitor._TICK", 1000)


@pytest.fixture
def anyio_backend():
    return "asyncio"
