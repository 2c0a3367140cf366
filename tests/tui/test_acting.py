"""The screen installs the guard, and applies a saving."""

import pytest
from helpers import screen_text, sees

from scripts.still import press

pytestmark = pytest.mark.anyio


async def test_x_installs_the_guard_and_then_stops(stage):
    stage.main.spawn("worker", "Busy", "Work.")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot, "j", "x", "y")
        await sees(app, "stopping", 40)
    status = stage.json("guard", "status")
    assert [guard["stops"] for guard in status["guards"]] == [True]
    assert len(status["orders"]) == 1


async def test_x_is_offered_on_a_subagent_at_work_with_no_guard(stage):
    stage.main.spawn("worker", "Busy", "Work.")
    app = stage.app()
    async with app.run_test() as pilot:
        await press(pilot)
        assert "x stop" not in screen_text(app)
        await press(pilot, "j")
        await sees(app, "x stop")


async def test_x_gives_no_order_if_the_guard_cannot_be_installed(stage):
    stage.main.spawn("worker", "Busy", "Work.")
    settings = stage.write(".claude/settings.local.json", "{broken")
    app = stage.app()
    async with app.run_test(notifications=True) as pilot:
        await press(pilot, "j", "x", "y")
        await sees(app, "Nothing was stopped", 40)
    assert settings.read_text() == "{broken"
    assert not stage.json("guard", "status")["orders"]


def app_with_a_saving(stage):
    """The lead's cache expires in each of its waits, so a longer lifetime pays."""
    lead = stage.main.spawn("lead", "Lead", "Lead the work.")
    lead.use("Bash", "word " * 60_000, command="cat log")
    for _ in range(4):
        lead.use("Bash", "ok", 400, command="make")
    stage.main.collect(lead.answer("Done.")).answer("Done.")
    return stage.app(3000)


async def open_saving(app, pilot):
    await press(pilot, "dollar_sign")
    await sees(app, "lead: cache for an hour")
    await press(pilot, "tab", "enter")
    await sees(app, "+  cacheTtl: 1h")


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
async def test_a_saving_is_applied_after_a_yes_and_can_be_undone_later(stage, newline):
    path = stage.define("lead")
    before = path.read_bytes().replace(b"\n", newline)
    path.write_bytes(before)
    app = app_with_a_saving(stage)
    async with app.run_test() as pilot:
        await open_saving(app, pilot)
        await press(pilot, "a", "escape")
        assert path.read_bytes() == before
        await press(pilot, "a", "y", "escape")
        assert stage.catalog().find("lead").options == {"experimental.cacheTtl": "1h"}
        await sees(app, "✓ applied lead: cache for an hour")
        await press(pilot, "g", "enter", "a", "y")
        assert path.read_bytes() == before


@pytest.mark.parametrize("first", [(), ("a", "y")], ids=["apply", "undo"])
async def test_a_file_that_has_changed_since_is_left_alone(stage, first):
    path = stage.define("lead")
    app = app_with_a_saving(stage)
    async with app.run_test() as pilot:
        await open_saving(app, pilot)
        await press(pilot, *first)
        edited = path.read_text() + "Be brief.\n"
        path.write_text(edited)
        await press(pilot, "a", "y")
        await sees(app, "lead.md has changed since")
        assert path.read_text() == edited


async def test_a_users_own_definition_is_shown_but_never_written(stage):
    path = stage.define("lead", root=stage.home)
    before = path.read_bytes()
    app = app_with_a_saving(stage)
    async with app.run_test() as pilot:
        await open_saving(app, pilot)
        assert "under Claude Code's config folder" in screen_text(app)
        await press(pilot, "a", "y")
        assert path.read_bytes() == before


async def test_undo_removes_a_settings_file_that_the_saving_made(stage):
    stage.main.use("Bash", "word " * 60_000, command="cat log")
    worker = stage.main.spawn("general-purpose", "Build", "Build it.")
    worker.use("Bash", "word " * 60_000, command="cat log")
    for _ in range(4):
        worker.use("Bash", "ok", 400, command="make")
    stage.main.collect(worker.answer("Done.")).answer("Done.")
    path = stage.project / ".claude/settings.local.json"
    app = stage.app(3000)
    async with app.run_test() as pilot:
        await press(pilot, "dollar_sign")
        await sees(app, "all subagents: cache for an hour")
        await press(pilot, "tab", "enter", "a", "y")
        assert '"1h"' in path.read_text()
        await press(pilot, "a", "y")
        assert not path.exists()


async def test_a_project_folder_that_links_into_the_config_folder_is_never_written(stage):
    path = stage.define("lead", root=stage.home)
    (stage.project / ".claude").symlink_to(stage.config)
    before = path.read_bytes()
    app = app_with_a_saving(stage)
    async with app.run_test() as pilot:
        await open_saving(app, pilot)
        await press(pilot, "a", "y")
        assert path.read_bytes() == before
