"""One key goes to a session's tmux pane. Each test starts the servers that it talks to."""

import shutil
import subprocess
import tempfile

import pytest
from helpers import START, sees

from agenttop.tui.app import AgentTop
from scripts.still import until

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")]


@pytest.fixture
def start_server():
    """Each server has two windows, and shows the first."""
    servers = []
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.

        def start():
            command = ["tmux", "-f", "/dev/null", "-S", f"{folder}/{len(servers)}"]

            def tmux(*words):
                return subprocess.run([*command, *words], capture_output=True, text=True, check=True).stdout.strip()

            tmux("new-session", "-d", "cat", ";", "new-window", "-d", "cat")
            servers.append(tmux)
            return tmux

        yield start
        for tmux in servers:
            tmux("kill-server")


def app_beside_a_session_in(tmux, stage, on_board):
    script, main = stage.session("Move the invoices", START + 1, 1, stage.home / "billing")
    main.begin("Bash", command="make")
    script.play()
    stage.script.play()
    pid = int(tmux("display", "-p", "-t", "%1", "#{pane_pid}"))
    entry = {"pid": pid, "sessionId": script.session, "status": "waiting", "waitingFor": "permission prompt"}
    stage.write("sessions/1.json", entry | {"tmux": "0:@1.%1"}, stage.config)
    return AgentTop(stage.world(START + 60), stage.home, None if on_board else str(stage.script.transcript), on_board)


@pytest.mark.parametrize("on_board", [False, True])
async def test_the_key_goes_to_the_pane(stage, start_server, monkeypatch, on_board):
    tmux = start_server()
    monkeypatch.setenv("TMUX", tmux("display", "-p", "#{socket_path},#{pid},0"))
    async with (app := app_beside_a_session_in(tmux, stage, on_board)).run_test() as pilot:
        await sees(app, "^t")
        await pilot.press("ctrl+t")
        await until(lambda: tmux("display", "-p", "#{pane_id}") == "%1")


@pytest.mark.parametrize(("is_in_tmux", "advice"), [(False, "tmux attach -t %1"), (True, "another tmux server")])
async def test_a_pane_out_of_reach_is_explained(stage, start_server, monkeypatch, is_in_tmux, advice):
    ours = start_server()
    if is_in_tmux:
        monkeypatch.setenv("TMUX", ours("display", "-p", "#{socket_path},#{pid},0"))
    app = app_beside_a_session_in(start_server(), stage, on_board=False)
    said = []
    app.notify = lambda text, **_: said.append(text)
    async with app.run_test() as pilot:
        await sees(app, "^t")
        await pilot.press("ctrl+t")
        await until(lambda: said)
    assert (advice in said[0], ours("display", "-p", "#{pane_id}")) == (True, "%0")
