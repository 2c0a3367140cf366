import pytest
from helpers import git_apply

from agenttop.model.paths import within

RULES = "".join(f"job{number}:\n\techo {number}\n\t\t# after {number}\n" for number in range(1, 11))
HINT = "[This command modified 2 files you've previously read: a.py, ../shop/my b.py. Call Read before editing.]"


def read_part(actor, text, first, count):
    rows = list(enumerate(text.split("\n"), 1))[first - 1 : first - 1 + count]
    shown = "\n".join(f"{number}\t{line}" for number, line in rows)
    actor.use("Read", shown, file_path="Makefile", offset=first, limit=count)


def edit_large(actor, text, old, new, is_recorded=True):
    """Edit one line of a file that is too large for its earlier text to be recorded. Return the new text."""
    lines = text.split("\n")
    (index,) = (index for index, line in enumerate(lines) if old in line)
    start = max(0, index - 3)
    marked = [
        *(f" {line}" for line in lines[start:index]),
        f"-{lines[index]}",
        *(f"+{line}" for line in lines[index].replace(old, new).split("\n")),
        *(f" {line}" for line in lines[index + 1 : index + 4]),
    ]
    hunk = {"oldStart": start + 1, "newStart": start + 1, "lines": [line.replace("\t", "  ") for line in marked]}
    record = {"toolUseResult": {"originalFile": None, "structuredPatch": [hunk]}} if is_recorded else {}
    actor.finish(actor.begin("Edit", file_path="Makefile", old_string=old, new_string=new), "Updated.", **record)
    return text.replace(old, new)


def patch(stage):
    stage.script.play()
    return stage.run("files", "--patch")


@pytest.mark.parametrize("in_subagent", [False, True])
def test_edits_of_a_file_that_was_read_in_part_keep_its_tabs(stage, in_subagent):
    path = stage.write("Makefile", RULES)
    actor = stage.main.spawn("worker", "Mend", "Mend the rules.") if in_subagent else stage.main
    read_part(actor, RULES, 10, 9)
    text = edit_large(actor, RULES, "echo 4", "echo four\n\n\techo more\n  # spaces", not in_subagent)
    text = edit_large(actor, text, "echo 6", "echo six", not in_subagent)
    result = patch(stage)
    git_apply(stage.project, result.stdout_bytes)
    assert (result.exit_code, result.stderr, path.read_text()) == (0, "", text)


def test_indentation_that_was_never_seen_is_owned_up_to(stage):
    edit_large(stage.main, RULES, "echo 4", "echo four")
    result = patch(stage)
    assert result.exit_code == 1
    assert "not exact: 1 of 1 edit may not apply" in result.stderr
    assert "tabs or spaces" in result.stdout


def test_an_unrecorded_change_between_two_edits_is_owned_up_to(stage):
    read_part(stage.main, RULES, 1, 20)
    text = "# A formatter's banner\n" + edit_large(stage.main, RULES, "echo 2", "echo two")
    edit_large(stage.main, text, "echo 4", "echo four")
    result = patch(stage)
    assert result.exit_code == 1
    assert "how is not recorded" in result.stdout
    assert "+\techo four" in result.stdout


def test_recorded_shell_edits_are_listed_and_apply(stage):
    changed, gone = stage.write("a.go", "\tx\n\ty\n"), stage.write("gone.go", "old\n")
    files = [
        {"filePath": str(stage.project / name), "hunks": [{"oldStart": 1, "newStart": 1, "lines": lines}], **more}
        for name, lines, more in (
            ("a.go", ["-\tx", "+  z", " \ty"], {}),
            ("new.go", ["+new"], {"created": True}),
            ("gone.go", ["-old"], {"deleted": True}),
        )
    ]
    stage.main.finish(stage.main.begin("Bash", command="./mend"), "", toolUseResult={"bashEditDiff": {"files": files}})
    result = patch(stage)
    git_apply(stage.project, result.stdout_bytes)
    assert result.exit_code == 0
    assert (changed.read_text(), (stage.project / "new.go").read_text(), gone.exists()) == (
        "  z\n\ty\n",
        "new\n",
        False,
    )
    assert "deleted" in stage.run("files").stdout


def test_a_shell_edit_that_is_only_named_collides_and_makes_the_patch_inexact(stage):
    first, second = (stage.main.spawn("worker", name, f"Do part {name}.") for name in "AB")
    first.use("Bash", f"formatted\n{HINT}", error=True, command="format")
    first.use("Grep", HINT.replace("a.py", "quoted.py"), pattern="modified")
    second.use("Edit", "Updated.", file_path="a.py", old_string="a", new_string="b")
    stage.main.collect(first.wait(9).answer("Done."), second.wait(9).answer("Done."))
    assert patch(stage).exit_code == 1
    found = {within(str(stage.project), file["path"]): file["collision"] for file in stage.json("files")["files"]}
    assert found == {"a.py": True, "my b.py": False}
    assert "each changed a.py" in stage.findings()["edit-collision"]["message"]


@pytest.mark.parametrize("in_subagent", [False, True])
@pytest.mark.parametrize("start", ["", "\ufeff"], ids=["bare", "marked"])
@pytest.mark.parametrize("end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("text", ["a\nb\nc\n", "a\nb\nc"], ids=["ended", "open"])
def test_a_patch_keeps_the_line_ends_and_the_mark_that_the_transcript_lacks(stage, text, end, start, in_subagent):
    path = stage.write("Makefile", start + text.replace("\n", end))
    actor = stage.main.spawn("worker", "Mend", "Mend it.") if in_subagent else stage.main
    read_part(actor, text, 1, 100)
    record = {} if in_subagent else {"toolUseResult": {"originalFile": start + text}}
    actor.finish(actor.begin("Edit", file_path="Makefile", old_string="b", new_string="x\ny"), "Updated.", **record)
    result = patch(stage)
    git_apply(stage.project, result.stdout_bytes)
    assert (result.exit_code, path.read_bytes().decode()) == (0, start + text.replace("b", "x\ny").replace("\n", end))


@pytest.mark.parametrize(
    ("on_disk", "tool", "arguments"),
    [
        ("a\r\nb\n", "Edit", {"old_string": "b", "new_string": "c"}),
        ("\ufeffa\nb\n", "Edit", {"old_string": "a", "new_string": "c"}),
        ("a\r\nb\r\n", "Write", {"content": "a\nc\n"}),
    ],
    ids=["mixed ends", "the line with the mark", "overwritten"],
)
def test_line_ends_that_cannot_be_known_are_owned_up_to(stage, on_disk, tool, arguments):
    stage.write("Makefile", on_disk)
    read_part(stage.main, "a\nb\n", 1, 100)
    stage.main.use(tool, "Updated.", file_path="Makefile", **arguments)
    result = patch(stage)
    assert (result.exit_code, "what became of them" in result.stdout) == (1, True)


def test_a_write_to_an_empty_file_applies_though_it_claims_to_create_it(stage):
    path = stage.write("a.py", "")
    warning = "<system-reminder>Warning: the file exists but the contents are empty.</system-reminder>"
    stage.main.use("Read", warning, file_path="a.py").use("Write", "File created", file_path="a.py", content="x\n")
    result = patch(stage)
    git_apply(stage.project, result.stdout_bytes)
    assert (result.exit_code, path.read_text()) == (0, "x\n")


def test_a_file_that_was_made_anew_after_an_unrecorded_removal_is_owned_up_to(stage):
    read_part(stage.main, "old\n", 1, 100)
    stage.main.use("Bash", command="rm Makefile").use("Write", "File created", file_path="Makefile", content="new\n")
    result = patch(stage)
    assert (result.exit_code, "was there before" in result.stdout) == (1, True)
