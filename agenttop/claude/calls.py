"""This module says what a tool call is about, and how its input and output are best shown."""

from __future__ import annotations

import re
from typing import NamedTuple

from msgspec.structs import replace

from agenttop.claude.edits import arguments_of, edit_of, numbered_lines, output_of, record_of
from agenttop.claude.tools import ACTIONS, AGENT_TOOLS, HAND_BACK_TOOL, SUBJECTS
from agenttop.claude.values import Json, as_dict, as_list, as_str
from agenttop.model.entry import Step
from agenttop.model.passage import Code, Passage, Printed, Prose, Question, Remark, Task, Tasks
from agenttop.model.paths import within
from agenttop.model.text import ReadBody

# For these tools, one argument holds Markdown.
_PROSE_ARGUMENTS = {
    **dict.fromkeys(AGENT_TOOLS, "prompt"),
    "ExitPlanMode": "plan",
    "SendMessage": "message",
    HAND_BACK_TOOL: "message",
}
_ANSWER_IN_PROSE = ("WebFetch", "Skill")
_SHOWN_AS_CHANGE = ("old_string", "new_string", "edits", "content", "new_source")
_SCRIPT_SUFFIXES = {"Bash": ".sh", "PowerShell": ".ps1"}


class CallPassages(NamedTuple):
    """This is a call, split up for showing."""

    arguments: Json  # Only those that need no more than a line.
    input: list[Passage]
    output: list[Passage]


def subject_of(tool: str, arguments: Json, cwd: str) -> str:
    """Return what a call is about, such as its file or its command. It is never empty."""
    if subject := _special_subject(tool, arguments):
        return subject
    for value in (*map(arguments.get, SUBJECTS), *arguments.values()):
        if isinstance(value, str) and value.strip():
            return within(cwd, value)
    return ", ".join(f"{name}: {_abridged(value)}" for name, value in arguments.items()) or "(no arguments)"


def _special_subject(tool: str, arguments: Json) -> str:
    """Return the subject for a tool of which no one argument says enough, or else an empty text."""
    if tool == "TodoWrite":
        return _progress(_tasks(arguments))
    if tool == "AskUserQuestion":
        return " ".join(question.text for question in _questions(arguments, {}, "")).strip()
    if tool == "TaskUpdate":
        return " ".join(f"#{value}" if name == "taskId" else str(value) for name, value in arguments.items())
    return ""


def _progress(tasks: list[Task]) -> str:
    if not tasks:
        return ""
    done = sum(task.state == "done" for task in tasks)
    progress = f"{done} of {len(tasks)} done"
    for state in ("doing", "open"):
        for task in tasks:
            if task.state == state:
                return f"{progress}: {task.text}"
    return progress


def passages_of(step: Step, read: ReadBody) -> CallPassages:
    """Split a call into passages, in the way that suits its tool."""
    arguments = arguments_of(step, read)
    if step.tool in AGENT_TOOLS and step.output and not step.error:
        prompt = Prose(as_str(arguments.get("prompt")))
        answer = Prose(read(replace(step.output, part="answer")))
        return CallPassages(_without(arguments, "prompt"), [prompt], [answer])
    text = output_of(step, read)
    is_prose = step.tool in _ANSWER_IN_PROSE and not step.error
    plain = CallPassages(arguments, [], [Prose(text) if is_prose else Printed(text)])
    if ACTIONS.get(step.tool) == "change":
        return _show_change(step, plain, read)
    if step.tool == "Read" and not step.error:
        return _show_file(plain, text)
    if step.tool in _SCRIPT_SUFFIXES:
        return _show_command(step, plain)
    if step.tool == "TodoWrite":
        return _show_tasks(step, plain)
    if step.tool == "AskUserQuestion":
        return _show_questions(step, plain, text, read)
    if step.tool in _PROSE_ARGUMENTS:
        return _show_prose(plain, _PROSE_ARGUMENTS[step.tool])
    return plain


# Each of the following improves on the plain form of a call, and returns that if the call lacks what it needs.


def _show_change(step: Step, plain: CallPassages, read: ReadBody) -> CallPassages:
    edit = edit_of(step, read)
    if edit is None:
        return plain
    change: Passage = edit
    if edit.content is not None and not edit.before and edit.hunks is None and not edit.is_cell:
        # There is nothing to compare the new text with.
        change = Code(text=edit.content, path=as_str(plain.arguments.get("file_path")), first=1)
    return CallPassages(_without(plain.arguments, *_SHOWN_AS_CHANGE), [change], _output_if_failed(step, plain))


def _show_file(plain: CallPassages, text: str) -> CallPassages:
    first, lines, remark = numbered_lines(text)
    if not lines:
        return plain
    output: list[Passage] = [Code(text="\n".join(lines), path=as_str(plain.arguments.get("file_path")), first=first)]
    if remark:
        output.append(Remark(remark))
    return CallPassages(plain.arguments, [], output)


def _show_command(step: Step, plain: CallPassages) -> CallPassages:
    command = as_str(plain.arguments.get("command"))
    if not command:
        return plain
    code = Code(text=command, path=_SCRIPT_SUFFIXES[step.tool])
    return CallPassages(_without(plain.arguments, "command"), [code], plain.output)


def _show_tasks(step: Step, plain: CallPassages) -> CallPassages:
    tasks = _tasks(plain.arguments)
    if not tasks:
        return plain
    return CallPassages(_without(plain.arguments, "todos"), [Tasks(tasks)], _output_if_failed(step, plain))


def _show_questions(step: Step, plain: CallPassages, text: str, read: ReadBody) -> CallPassages:
    answers = as_dict(record_of(step, read).get("answers"))
    questions = _questions(plain.arguments, answers, "" if step.error else text)
    if not questions:
        return plain
    output = [] if all(question.answer for question in questions) else plain.output
    return CallPassages(_without(plain.arguments, "questions", "answers"), [*questions], output)


def _show_prose(plain: CallPassages, name: str) -> CallPassages:
    prose = as_str(plain.arguments.get(name))
    if not prose:
        return plain
    return CallPassages(_without(plain.arguments, name), [Prose(prose)], plain.output)


def _output_if_failed(step: Step, plain: CallPassages) -> list[Passage]:
    """The output of some tools only says that the call worked, which is not worth showing."""
    return plain.output if step.error else []


def _without(arguments: Json, *names: str) -> Json:
    return {name: value for name, value in arguments.items() if name not in names}


def _tasks(arguments: Json) -> list[Task]:
    tasks = []
    for item in map(as_dict, as_list(arguments.get("todos"))):
        text = as_str(item.get("content"))
        if not text:
            continue
        if item.get("status") == "completed":
            tasks.append(Task(text=text, state="done"))
        elif item.get("status") == "in_progress":
            tasks.append(Task(text=text, state="doing"))
        else:
            tasks.append(Task(text=text, state="open"))
    return tasks


def _questions(arguments: Json, answers: Json, output: str) -> list[Question]:
    questions = []
    for item in map(as_dict, as_list(arguments.get("questions"))):
        text = as_str(item.get("question"))
        if not text:
            continue
        offered = map(as_dict, as_list(item.get("options")))
        options = [(as_str(option.get("label")), as_str(option.get("description"))) for option in offered]
        answer = as_str(answers.get(text)) or _quoted_answer(text, output)
        questions.append(Question(text=text, options=options, answer=answer))
    return questions


def _quoted_answer(question: str, output: str) -> str:
    """Where no answers are recorded, the output quotes each as `"question"="answer"`."""
    after_question = output.partition(f'"{question}"="')[2]
    match = re.match(r'(.*?)"(?:, "|\. |\.?$)', after_question, re.S)
    return match[1] if match else ""


def _abridged(value: object) -> str:
    import reprlib

    return reprlib.repr(value)
