import pytest
from helpers import Stage
from hypothesis import HealthCheck, settings

settings.register_profile("quick", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=20_000)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees the real home or config folder, or settings that change how the screen looks."""
    home = tmp_path.resolve() / "home"
    home.mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    for name in (
        "NO_COLOR",
        "FORCE_COLOR",
        "TEXTUAL_THEME",
        "COLUMNS",
        "XDG_CONFIG_HOME",
        "XDG_CACHE_HOME",
        "XDG_STATE_HOME",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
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
