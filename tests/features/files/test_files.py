import pytest
from helpers import START, git_apply
from hypothesis import given
from hypothesis import strategies as st

from agenttop.features.files.hunks import hunks_between
from agenttop.model.edit import NO_NEWLINE
from agenttop.model.paths import absolute, within
from agenttop.sessions.cached_entries import CachedEntries

TEXT = "".join(f"line {number}\n" for number in range(1, 21))


def spawn(parent, name):
    return parent.spawn("worker", name, f"Do the part called {name}.")


def read(actor, name, text, **more):
    shown = "\n".join(f"{number}\t{line}" for number, line in enumerate(text.split("\n"), 1))
    return actor.use("Read", shown, file_path=name, **more)


def edit(actor, name, old="a", new="b", record=None, **more):
    call = actor.begin("Edit", file_path=name, old_string=old, new_string=new, **more)
    actor.wait(0.2).finish(call, "Updated.", **({"toolUseResult": record} if record else {}))
    return actor


def files(stage, *words):
    stage.script.play()
    return {within(str(stage.project), each["path"]): each for each in stage.json("files", *words)["files"]}


def counts(file):
    return [(each["added"], each["removed"]) for each in file["edits"]]


def apply_patch(stage, *words):
    stage.script.play()
    result = stage.run("files", "--patch", *words)
    git_apply(stage.project, result.stdout_bytes)
    return result


@pytest.mark.parametrize(
    ("folder", "path", "whole"),
    [
        ("/p/src", "./../a.py", "/p/a.py"),
        ("/", "a.py", "/a.py"),
        ("/p", "/q//b/../a.py", "/q/a.py"),
        ("/p", "a\\b", "/p/a\\b"),
        ("c:\\p", "src/../a.py", "C:\\p\\a.py"),
        ("C:\\p", "c:/p/./a.py", "C:\\p\\a.py"),
        ("C:\\p", "/c/p/a.py", "C:\\p\\a.py"),
        ("\\\\host\\share", "a.py", "\\\\host\\share\\a.py"),
        ("", "./a.py", "a.py"),
    ],
)
def test_a_file_has_one_spelling(folder, path, whole):
    assert absolute(folder, path) == whole


def test_a_file_is_one_row_and_a_failed_edit_is_none(stage):
    edit(edit(read(stage.main, "./a.py", "a\n"), "src/../a.py"), ".claude/worktrees/w/a.py")
    stage.main.use("Edit", "Denied", error=True, file_path="b.py", old_string="a", new_string="b")
    stage.main.begin("Write", file_path="c.py", content="never ran")
    found = files(stage)
    assert len(found) == 2
    assert (found["a.py"]["read_by"], counts(found["a.py"])) == (["main"], [(1, 1)])
    assert "through the shell may be missing" in stage.run("files").stdout


def test_counts_that_are_not_recorded_are_not_made_up(stage):
    stage.main.use("Write", "The file has been updated.", file_path="over.py", content="a\nb\n")
    stage.main.use("Write", "File created successfully", file_path="new.py", content="a\nb\n")
    stage.main.use("NotebookEdit", notebook_path="n.ipynb", new_source="x\ny", edit_mode="insert")
    stage.main.use("NotebookEdit", notebook_path="n.ipynb", new_source="x", cell_id="1")
    edit(edit(stage.main, "all.py", replace_all=True), "part.py", "a\nb", "a\nc\nd")
    assert {name: counts(file) for name, file in files(stage).items()} == {
        "over.py": [(2, None)],
        "new.py": [(2, 0)],
        "n.ipynb": [(2, 0), (1, None)],
        "all.py": [(None, None)],
        "part.py": [(2, 1)],
    }
    result = apply_patch(stage)
    assert "5 of 6 edits cannot be applied" in result.stderr
    assert result.stdout.count("@@ -") == 1


def test_the_patch_applies_in_order_with_no_records(stage):
    path = stage.write("my file.py", TEXT)
    first, second = spawn(stage.main, "First"), spawn(stage.main, "Second")
    edit(read(first, "my file.py", TEXT), "my file.py", "line 2\n", "two\n\tand more\n")
    replacements = [{"old_string": "line 20\n", "new_string": "end"}, {"old_string": "line 9", "new_string": ""}]
    second.wait(9).use("MultiEdit", file_path="my file.py", edits=replacements)
    second.use("Write", "File created successfully", file_path="empty", content="")
    apply_patch(stage)
    wanted = TEXT.replace("line 2\n", "two\n\tand more\n").replace("line 20\n", "end").replace("line 9\n", "")
    assert (path.read_text(), (stage.project / "empty").read_text()) == (wanted, "")


def test_an_edit_of_the_last_line_that_was_read_has_no_place(stage):
    edit(read(stage.main, "a.py", "x\na", limit=2), "a.py")
    stage.script.play()
    assert "Cannot be applied: where in the file" in stage.run("files", "--patch").stdout


def test_the_patch_keeps_tabs_and_bridges_what_the_shell_changed(stage):
    path = stage.write("a.go", "\tone\n\ttwo\n")
    for before, old, new, lines in (
        ("\tone\n\ttwo\n", "one", "1", ["-  one", "+  1", "   two"]),
        ("\t1\n\tshell\n", "1", "I", ["-  1", "+  I", "   shell"]),
    ):
        record = {"originalFile": before, "structuredPatch": [{"oldStart": 1, "newStart": 1, "lines": lines}]}
        edit(stage.main, "a.go", old, new, record)
    assert "Something else had changed a.go" in apply_patch(stage).stdout
    assert path.read_text() == "\tI\n\tshell\n"


def test_no_control_character_is_printed(stage):
    stage.main.use("Write", "File created", file_path="a\x1b]0;x\x07\n.py", content="a\n")
    stage.main.use("Write", "File created", file_path="b.py", content="\x1b[2J\rb\n")
    stage.script.play()
    for words in ((), ("--patch",), ("--json",)):
        assert stage.run("files", *words).stdout.replace("\n", "").isprintable()


@given(*[st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "d"]), max_size=30).map("".join)] * 2)
def test_hunks_lead_from_one_text_to_the_other(before, after):
    lines = before.splitlines(keepends=True)
    for hunk in reversed(hunks_between(before, after)):
        marked = "".join(f"{line}\n" for line in hunk.lines)
        rows = [row.replace("\0", "") for row in marked.replace(f"\n{NO_NEWLINE}\n", "\0\x1c").splitlines(True)]
        old, new = ([row[1:].rstrip("\x1c") for row in rows if row[0] != other] for other in "+-")
        start = hunk.starts[0] - 1
        assert lines[start : start + len(old)] == old
        lines[start : start + len(old)] = new
    assert "".join(lines) == after


def test_readers_of_one_file_are_shown_with_the_cost(stage):
    children = [read(spawn(stage.main, name), "a.py", TEXT * 50).answer("Done.") for name in "ABC"]
    stage.main.collect(*children).answer("Done.")
    file = files(stage)["a.py"]
    paid = sum(item["cost_usd"] for item in stage.json("profile")["items"] if item["part"] == "Read")
    assert file["read_cost_usd"] == pytest.approx(paid, abs=1e-5)
    assert paid > 0
    assert "read by 3 agents, $" in stage.run("files").stdout
    assert files(stage, "--agent", children[1].id)["a.py"]["read_by"] == [children[1].id]


def side_by_side(stage):
    stage.main.collect(*[edit(spawn(stage.main, name), "secret.py").wait(9).answer("Done.") for name in "AB"])


def above_and_below(stage):
    lead = edit(spawn(stage.main, "Lead"), "secret.py")
    stage.main.collect(lead.collect(edit(spawn(lead, "Child"), "secret.py").answer("Done.")).answer("Done."))


def resumed_later(stage):
    first = edit(spawn(stage.main, "A"), "secret.py").answer("Done.")
    second = edit(spawn(stage.main.collect(first), "B"), "secret.py").answer("Done.")
    first.now = stage.main.collect(second).now + 1
    first.hear("Once more.")
    edit(first, "secret.py").answer("Done.")


def resumed_meanwhile(stage):
    first = spawn(stage.main, "A").answer("Done.")
    edit(spawn(stage.main.collect(first), "B"), "secret.py").wait(30).answer("Done.")
    first.wait(10).hear("Once more.")
    edit(first, "secret.py").answer("Done.")


@pytest.mark.parametrize(
    ("story", "collides"),
    [(side_by_side, True), (above_and_below, False), (resumed_later, False), (resumed_meanwhile, True)],
)
def test_a_collision_needs_two_unrelated_agents_at_work(stage, story, collides):
    story(stage)
    assert files(stage)["secret.py"]["collision"] is collides
    assert ("edit-collision" in stage.findings()) is collides


def test_a_stored_collision_needs_no_entries_and_an_export_names_no_file(stage, monkeypatch):
    side_by_side(stage)
    stage.main.answer("Done.").close()
    stage.script.play(START + 999)
    message = stage.findings()["edit-collision"]["message"]
    assert "secret.py" in message
    report = stage.run("export", "--format", "markdown").stdout
    assert ("the same file" in report, "secret" in report) == (True, False)
    monkeypatch.setattr(CachedEntries, "__call__", lambda *_: pytest.fail("entries were fetched"))
    assert stage.findings()["edit-collision"]["message"] == message
