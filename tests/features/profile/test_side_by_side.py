"""Other processes and the store make a profile quicker, and change nothing in it."""

import os
import subprocess
import sys

import pytest
from helpers import START

from agenttop.claude.transcripts.transcript import Transcript
from agenttop.folders import cache_folder
from agenttop.sessions import store, workers

WITH_FORKS = """
import agenttop.sessions.workers as workers, agenttop.__main__ as start
workers.WORTH_WORKERS_BYTES = workers._WORTH_A_FORK_REQUESTS = 1
start.main()
"""


def review(main):
    child = main.spawn("worker", "Review", "Review the code.")
    for number in range(4):
        child.use("Read", "x = 1\n" * 900, file_path=f"/shop/part{number}.py")
    child.answer("It is fine.")
    main.collect(child)
    main.answer("Done.")


@pytest.fixture
def history(stage):
    for seed in (1, 2, 3):
        script, main = stage.session("Review it.", START + seed, seed)
        review(main)
        script.play()
    return script, main


def forget():
    (cache_folder() / store.FILE_NAME).unlink()


@pytest.mark.parametrize("words", [("profile", "--all"), ("profile",), ("tree",)])
def test_forks_print_what_one_process_does(stage, history, words):
    def printed(*start):
        command = [sys.executable, *start, *words]
        return subprocess.check_output(command, cwd=stage.project, encoding="utf-8")

    alone = printed("-m", "agenttop")
    forget()
    assert "$" in alone
    assert printed("-c", WITH_FORKS) == alone
    forget()
    stage.json("sessions", "--all")  # This stores the sessions without their entries.
    assert printed("-c", WITH_FORKS) == alone


def test_a_first_profile_of_many_sessions_reads_each_file_once(stage, history, monkeypatch):
    read = []
    take = Transcript.take
    monkeypatch.setattr(Transcript, "take", lambda self, *piece: read.append(self.path) or take(self, *piece))
    stage.json("profile", "--all")
    assert read
    assert len(read) == len(set(read))


def test_the_stored_nesting_line_follows_the_session(stage, history, monkeypatch):
    script, main = history

    def nesting():
        lines = stage.run("tree", script.session).stdout.splitlines()
        return next(line for line in lines if line.startswith("nesting"))

    first = nesting()
    with monkeypatch.context() as patch:
        patch.delattr("agenttop.features.profile.nesting.nesting_line")
        assert nesting() == first
    review(main)
    script.play()
    grown = nesting()
    forget()
    assert first != grown == nesting()


def test_a_job_whose_fork_dies_is_done_by_the_caller():
    parent = os.getpid()

    def job():
        if os.getpid() != parent:
            os._exit(1)
        return [1, 2]

    with workers.run_aside(job, list[int], is_long=True) as wait:
        assert wait() == [1, 2]
