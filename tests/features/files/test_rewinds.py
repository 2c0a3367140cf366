import pytest

from agenttop.model.paths import within

PHRASE = "nine spare keys"


def prompt(stage, text, versions=None, back_to=None):
    """Type a prompt, with the snapshot that comes with it. Return the point that a rewind to it goes back to."""
    main = stage.main
    main._last_row = point = back_to or main._last_row
    main.wait(5).hear(text)
    backups = {
        name: {"backupFileName": f"{name}@v{version}" if version else None, "version": version or 2}
        for name, version in (versions or {}).items()
    }
    row = {"type": "file-history-snapshot", "messageId": main._last_row, "snapshot": {"trackedFileBackups": backups}}
    stage.script.append(main.now, main.path, row)
    return point


def edit(stage, *names):
    for name in names:
        stage.main.use("Edit", "Updated.", file_path=name, old_string="a", new_string="b")
    stage.main.answer("Edited.")


def edits(stage):
    stage.script.play()
    return {within(str(stage.project), file["path"]): len(file["edits"]) for file in stage.json("files")["files"]}


def sources(stage):
    stage.script.play()
    return [chain["origin"]["source"] for chain in stage.json("trace", PHRASE)["chains"]]


@pytest.mark.parametrize(
    ("versions", "left"),
    [
        ({"old.py": 2, "new.py": 0}, {"old.py": 1}),
        ({"old.py": 3, "new.py": 2}, {"old.py": 2, "new.py": 1}),
    ],
    ids=["with the code", "only the conversation"],
)
def test_a_rewind_undoes_edits_only_if_it_restored_the_code(stage, versions, left):
    edit(stage, "old.py")
    point = prompt(stage, "More.", {"old.py": 2})
    edit(stage, "old.py", "new.py")
    prompt(stage, "Something else.", versions, back_to=point)
    assert edits(stage) == left


def test_one_restored_file_shows_that_several_turns_were_undone(stage):
    stage.main.answer("Ready.")
    point = prompt(stage, "First.")
    edit(stage, "twice.py")
    prompt(stage, "Second.", {"twice.py": 2})
    edit(stage, "twice.py", "once.py")
    prompt(stage, "Start again.", {"twice.py": 3, "once.py": 1}, back_to=point)
    assert edits(stage) == {}


def test_a_subagents_edit_outlasts_a_rewind(stage):
    stage.main.answer("Ready.")
    point = prompt(stage, "First.")
    child = stage.main.spawn("worker", "Help", "Write it.").use("Write", "File created", file_path="c.py", content="c")
    stage.main.collect(child.answer("Done."))
    edit(stage, "own.py")
    prompt(stage, "Start again.", {"own.py": 1}, back_to=point)
    assert edits(stage) == {"c.py": 1}


@pytest.mark.parametrize(("ran_a_command", "left"), [(False, {}), (True, {"a.py": 1})])
def test_code_alone_was_restored_unless_a_command_may_have_done_it(stage, ran_a_command, left):
    edit(stage, "a.py")
    if ran_a_command:
        stage.main.use("Bash", command="git checkout a.py")
    stage.main.row("attachment", attachment={"type": "edited_text_file", "filename": "a.py"})
    prompt(stage, "Go on.", {"a.py": 1})
    assert edits(stage) == left


@pytest.mark.parametrize(("said_before", "expected"), [(False, ["model"]), (True, ["tool", "model"])])
def test_a_rewound_row_is_a_source_only_until_the_rewind(stage, said_before, expected):
    stage.main.answer("Ready.")
    point = prompt(stage, "Look it up.")
    stage.main.use("Read", f"1\tThere are {PHRASE}.", file_path="keys.md")
    stage.main.answer(f"I found {PHRASE}." if said_before else "I have looked.")
    prompt(stage, "Guess.", back_to=point)
    stage.main.answer(f"Perhaps {PHRASE}.")
    assert sources(stage) == expected


def test_a_prompt_sent_after_a_rewind_does_not_come_from_the_rewound_rows(stage):
    stage.main.answer("Ready.")
    point = prompt(stage, "Look it up.")
    stage.main.use("Read", f"1\tThere are {PHRASE}.", file_path="keys.md").answer("I have looked.")
    prompt(stage, "Ask a colleague.", back_to=point)
    stage.main.spawn("worker", "Count", f"Are there {PHRASE}?").answer(f"Yes, {PHRASE}.")
    assert sources(stage) == ["model"]


@pytest.mark.parametrize(
    ("kind", "source"), [("file", "user"), ("edited_text_file", "instructions"), ("hook_system_message", "model")]
)
def test_an_older_releases_attachment_is_a_source_if_the_model_got_it(stage, kind, source):
    stage.main.row("attachment", attachment={"type": kind, "filename": "keys.md", "content": f"We keep {PHRASE}."})
    stage.main.answer(f"There are {PHRASE}.")
    assert sources(stage) == [source]


@pytest.mark.parametrize(
    ("first", "second", "versions", "in_doubt"),
    [
        (["a.py"], ["a.py"], {"a.py": 3}, 2),
        (["a.py"], ["a.py", "b.py"], {"a.py": 3, "b.py": 2}, 0),
        (["a.py", "b.py"], ["b.py"], {"a.py": 2, "b.py": 3}, 0),
    ],
    ids=["no file tells", "the last turn's file is still changed", "the first turn's file is still changed"],
)
def test_a_patch_owns_up_to_a_rewind_that_may_have_restored_the_code(stage, first, second, versions, in_doubt):
    def change(names, old, new):
        for name in names:
            call = stage.main.begin("Edit", file_path=name, old_string=old, new_string=new)
            stage.main.finish(call, "Updated.", toolUseResult={"originalFile": f"{old}\n"})
        stage.main.use("Bash", command="make test").answer("Edited.")

    stage.main.answer("Ready.")
    point = prompt(stage, "First.")
    change(first, "1", "2")
    prompt(stage, "Second.", dict.fromkeys(first, 2))
    change(second, "2", "3")
    prompt(stage, "Start again.", versions, back_to=point)
    stage.script.play()
    result = stage.run("files", "--patch")
    assert (result.stdout.count("whether it restored the code"), result.exit_code) == (in_doubt, min(in_doubt, 1))
