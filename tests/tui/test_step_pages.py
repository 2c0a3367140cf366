from pathlib import PurePath

import pytest
from helpers import steps

from agenttop.sessions.bodies import read_body, read_excerpt
from agenttop.themes.palettes import DARK
from agenttop.widgets.pages.blocks import as_text, lay_out
from agenttop.widgets.pages.steps import step_in_full, transcript
from agenttop.widgets.paint import RenderContext, console_of

AROUND = RenderContext(read_body, read_excerpt, None, PurePath("/"), PurePath("/"))
CONSOLE = console_of(DARK)
TODOS = [{"content": "Plan", "status": "completed"}, {"content": "Build", "status": "in_progress"}]
QUESTIONS = [{"question": "Which?", "options": [{"label": "Old", "description": "As it is"}, {"label": "New"}]}]


def lines_of(page, width=60):
    return lay_out(page, width, CONSOLE, DARK.code)


def plain(lines):
    return "\n".join(line if isinstance(line, str) else line.text for line in lines)


def last_call(stage):
    step = [step for step in stage.read().main.work.steps if step.kind == "call"][-1]
    return lines_of(lambda width: step_in_full(step, AROUND, width))


def style_of(lines, text):
    return next(part.style for line in lines if not isinstance(line, str) for part in line if part.text == text)


def test_an_edit_is_a_diff_with_the_recorded_numbers(stage):
    call = stage.main.begin("Edit", file_path="a.py", old_string="1", new_string="2")
    patch = [{"oldStart": 41, "newStart": 41, "lines": [" y", "-x = 1", "+x = 2"]}]
    stage.main.finish(call, "Updated.", toolUseResult={"structuredPatch": patch})
    lines = last_call(stage)
    assert "41   y\n42 - x = 1\n42 + x = 2" in plain(lines)
    assert (style_of(lines, "- x = 1"), style_of(lines, "+ x = 2")) == tuple(map(CONSOLE.get_style, ("failed", "done")))


def test_what_was_read_is_code_without_the_reminder(stage):
    output = "     7→def f():\n     8→    pass\n\n<system-reminder>\nMind it.\n</system-reminder>\n"
    stage.main.use("Read", output, file_path="a.py")
    lines = last_call(stage)
    assert plain(lines).endswith("7 def f():\n8     pass")
    assert style_of(lines, "def").color


def test_a_diff_that_a_command_printed_is_coloured(stage):
    stage.main.use("Bash", "- a list\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b", command="git diff || echo none")
    lines = last_call(stage)
    assert (style_of(lines, "+b"), style_of(lines, "- a list")) == (CONSOLE.get_style("done"), None)
    assert style_of(lines, "echo").color


def test_lists_questions_and_spawns_read_as_such(stage):
    stage.main.use("TodoWrite", todos=TODOS).use("TaskList")
    stage.main.use("AskUserQuestion", 'User has answered: "Which?"="New". Go on.', questions=QUESTIONS)
    stage.main.collect(stage.main.spawn("worker", "Look", "Look around.").answer("Nothing here."))
    agent = stage.read().main
    assert [step.summary for step in steps(agent)[1:4]] == ["1 of 2 done: Build", "(no arguments)", "Which?"]
    text = plain(lines_of(lambda width: transcript(agent, AROUND, width)))
    for part in ("✓ Plan\n● Build", "○ Old  As it is\n  ● New", "Look around.", "Nothing here."):
        assert part in text
    assert "agentId" not in text


def test_the_screen_cuts_what_the_pager_gets_whole_and_reads_a_step_once(stage):
    stage.main.use("Bash", "\n".join(f"row {number}" for number in range(100)), command="seq")
    agent, asked = stage.read().main, []
    around = AROUND._replace(read=lambda ref: asked.append(ref) or read_body(ref))
    assert "row 3\n… 96 more lines" in plain(lines_of(lambda width: transcript(agent, around, width)))
    asked.clear()
    lines_of(lambda width: transcript(agent, around, width), 40)
    assert not asked
    assert "row 99" in as_text(transcript(agent, around, 100, whole=True))


@pytest.mark.parametrize(
    "text", ["[/b]\x1b]0;x\x07\x9b\u202e\r\t界" * 9, "x" * 200_000, "", 7, None, [{}]], ids=range(6)
)
def test_any_value_stays_text_within_the_width(stage, text):
    output = f"1\t{text}\n@@ -1 +1 @@\n+{text}"
    names = ("old_string", "new_string", "content", "command", "prompt", "plan", "new_source", "edits", str(text)[:40])
    questions = [{"question": text, "options": [{"label": text}]}]
    for tool in ("Edit", "Write", "NotebookEdit", "Read", "Bash", "TodoWrite", "AskUserQuestion", "ExitPlanMode", "X"):
        arguments = dict.fromkeys(names, text)
        stage.main.use(tool, output, file_path="a.py", todos=[{"content": text}], questions=questions, **arguments)
    agent = stage.read().main
    lines = lines_of(lambda width: transcript(agent, AROUND, width))
    for step in agent.work.steps:
        lines += lines_of(lambda width, step=step: step_in_full(step, AROUND, width))
    assert plain(lines).replace("\n", "").isprintable()
    assert max(line.cell_length for line in lines if not isinstance(line, str)) <= 60
