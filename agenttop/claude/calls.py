"""What a call is about, and how its input and output are best read, by tool."""

from __future__ import annotations

import re

from msgspec.structs import replace

from agenttop.claude.edits import arguments_of, edit_of, numbered, output_of, record_of
from agenttop.claude.tools import ACTIONS, AGENT_TOOLS, HAND_BACK_TOOL, SUBJECTS
from agenttop.claude.values import Json, as_dict, as_list, as_str
from agenttop.model.entry import Step
from agenttop.model.passage import Code, Passage, Printed, Prose, Question, Remark, Task, Tasks
from agenttop.model.paths import within
from agenttop.model.text import ReadBody

_PROSE = {
    **dict.fromkeys(AGENT_TOOLS, "prompt"),
    "ExitPlanMode": "plan",
    "SendMessage": "message",
    HAND_BACK_TOOL: "message",
}
_ANSWER_IN_PROSE = ("WebFetch", "Skill")
_SHOWN_AS_CHANGE = ("old_string", "new_string", "edits", "content", "new_source")


def subject_of(tool: str, arguments: Json, cwd: str) -> str:
    """Never empty."""
    if tool == "TodoWrite" and (tasks := _tasks(arguments)):
        now = next((task.text for state in ("doing", "open") for task in tasks if task.state == state), "")
        return f"{sum(task.state == 'done' for task in tasks)} of {len(tasks)} done{now and ': '}{now}"
    if tool == "AskUserQuestion" and (asked := " ".join(each.text for each in _questions(arguments, {}, "")).strip()):
        return asked
    if tool == "TaskUpdate" and arguments:
        return " ".join(f"#{value}" if name == "taskId" else str(value) for name, value in arguments.items())
    texts = (value for value in (*map(arguments.get, SUBJECTS), *arguments.values()) if isinstance(value, str))
    if text := next(filter(str.strip, texts), ""):
        return within(cwd, text)
    return ", ".join(f"{name}: {_plain(value)}" for name, value in arguments.items()) or "(no arguments)"


def passages_of(step: Step, read: ReadBody) -> tuple[Json, list[Passage], list[Passage]]:
    """The arguments that need no more than a line, then its input, then its output."""
    tool, arguments = step.tool, arguments_of(step, read)
    path = as_str(arguments.get("file_path"))

    def but(*names: str) -> Json:
        return {name: value for name, value in arguments.items() if name not in names}

    if tool in AGENT_TOOLS and step.output and not step.error:
        output: list[Passage] = [Prose(read(replace(step.output, part="answer")))]
        return but("prompt"), [Prose(as_str(arguments.get("prompt")))], output
    text = output_of(step, read)
    output = [Printed(text)] if step.error or tool not in _ANSWER_IN_PROSE else [Prose(text)]
    receipt = output if step.error else []  # That it worked is all that the output says.
    if ACTIONS.get(tool) == "change" and (edit := edit_of(step, read)):
        is_new_text = edit.content is not None and not edit.before and edit.hunks is None and not edit.is_cell
        return (
            but(*_SHOWN_AS_CHANGE),
            [Code(text=edit.content or "", path=path, first=1) if is_new_text else edit],
            receipt,
        )
    if tool == "Read" and not step.error and (found := numbered(text))[1]:
        first, lines, rest = found
        code = Code(text="\n".join(lines), path=path, first=first)
        return arguments, [], [code, Remark(rest)] if rest else [code]
    if tool in ("Bash", "PowerShell") and (command := as_str(arguments.get("command"))):
        return but("command"), [Code(text=command, path=".sh" if tool == "Bash" else ".ps1")], output
    if tool == "TodoWrite" and (tasks := _tasks(arguments)):
        return but("todos"), [Tasks(tasks)], receipt
    if tool == "AskUserQuestion":
        questions = _questions(arguments, as_dict(record_of(step, read).get("answers")), "" if step.error else text)
        if questions:
            return but("questions", "answers"), [*questions], [] if all(each.answer for each in questions) else output
    if tool in _PROSE and (prose := as_str(arguments.get(_PROSE[tool]))):
        return but(_PROSE[tool]), [Prose(prose)], output
    return arguments, [], output


def _tasks(arguments: Json) -> list[Task]:
    return [
        Task(text=text, state="done" if status == "completed" else "doing" if status == "in_progress" else "open")
        for each in map(as_dict, as_list(arguments.get("todos")))
        for text, status in [(as_str(each.get("content")), each.get("status"))]
        if text
    ]


def _questions(arguments: Json, answers: Json, output: str) -> list[Question]:
    """Where no answers are recorded, the output quotes each after its question."""

    def answer(question: str) -> str:
        quoted = re.match(r'(.*?)"(?:, "|\. |\.?$)', output.partition(f'"{question}"="')[2], re.S)
        return as_str(answers.get(question)) or (quoted[1] if quoted else "")

    return [
        Question(
            text=text,
            options=[
                (as_str(option.get("label")), as_str(option.get("description")))
                for option in map(as_dict, as_list(each.get("options")))
            ],
            answer=answer(text),
        )
        for each in map(as_dict, as_list(arguments.get("questions")))
        if (text := as_str(each.get("question")))
    ]


def _plain(value: object) -> str:
    import reprlib

    return reprlib.repr(value)
