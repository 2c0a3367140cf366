"""This module reads a definition's YAML as leniently as Claude Code does."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from agenttop.claude.values import as_dict
from agenttop.model.record import Record

MAX_NESTING = 50
MAX_ALIASES = 200
MAX_BLOCK_CHARS = 256 << 10

_OPENING = re.compile(r"---[ \t]*\n")
_NOT_FOR_PYYAML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")  # Claude Code takes them.
_KEY = re.compile(r"""["']?([^\s:#"'<-][^:"']*?)["']?\s*:(?:\s|$)""")
_PLAIN_PAIR = re.compile(r"([\w-]+):\s+(.+)")
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_YAML_ERRORS = (yaml.YAMLError, ValueError, LookupError, AttributeError)  # PyYAML raises all of these on a wrong tag.


class Unloadable(Exception):
    """A definition cannot be loaded. The reason and the fix are written for the user."""

    def __init__(self, reason: str, fix: str, line: int = 1) -> None:
        super().__init__(reason)
        self.reason = reason
        self.fix = fix
        self.line = line


class Document(Record, frozen=True, kw_only=True):
    """A document is a Markdown file, split into its front matter and its body."""

    fields: dict[Any, Any]
    lines: dict[str, int]  # The number of the line on which each field's key stands.
    body: str
    cut_at: int | None = None  # The line in whose middle the block ended.


class _Yaml12(yaml.CSafeLoader):
    """Claude Code reads YAML 1.2, in which `no`, `on` and dates are plain strings."""

    yaml_implicit_resolvers: dict[Any, Any] = {}


for _tag, _pattern in (
    ("null", r"~|null|Null|NULL|"),
    ("bool", r"true|True|TRUE|false|False|FALSE"),
    ("float", r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"),
):
    _Yaml12.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def parse(text: str) -> Document:
    """Split a file and read its front matter, or raise Unloadable."""
    text = text.replace("\r\n", "\n")
    if not _OPENING.match(text):
        raise _no_opening(text)
    # Claude Code ends the block at the next three dashes, even in the middle of a line.
    handler = YAMLHandler(fm_boundary=re.compile("---"))
    try:
        block, body = handler.split(text)
    except ValueError:
        raise Unloadable("the front matter never closes", "End the block with a line of three dashes.") from None
    if len(block) > MAX_BLOCK_CHARS:
        raise Unloadable(f"agenttop reads at most {MAX_BLOCK_CHARS >> 10} KB of front matter", "Shorten it.")
    block = _NOT_FOR_PYYAML.sub("\ufffd", block)
    fields = as_dict(_load_or_repair(handler, block))
    lines = block.split("\n")
    key_lines = _key_lines(lines)
    ends_inside_line = bool(lines[-1].strip())
    return Document(
        fields=fields,
        lines={str(key): key_lines.get(str(key), 1) for key in fields},
        body=body.lstrip("-").strip(),
        cut_at=len(lines) if ends_inside_line else None,
    )


def _key_lines(lines: list[str]) -> dict[str, int]:
    numbers = {}
    for number, line in enumerate(lines, start=1):
        if match := _KEY.match(line):
            numbers[match[1]] = number
    return numbers


def _load_or_repair(handler: YAMLHandler, block: str) -> object:
    with suppress(*_YAML_ERRORS):
        return _load(handler, block)
    try:
        return _load(handler, "\n".join(map(_repaired, block.split("\n"))))
    except _YAML_ERRORS as error:
        raise _not_yaml(error, block) from None


def _load(handler: YAMLHandler, block: str) -> object:
    """Load the YAML, after checking that it is not so nested or so aliased that loading would exhaust us."""
    depth = 0
    aliases = 0
    for event in yaml.parse(block, _Yaml12):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.AliasEvent):
            aliases += 1
        if depth > MAX_NESTING:
            raise Unloadable(f"agenttop reads YAML nested at most {MAX_NESTING} deep", "Flatten the front matter.")
        if aliases > MAX_ALIASES:
            raise Unloadable(f"agenttop reads at most {MAX_ALIASES} YAML aliases", "Write the values out.")
        if isinstance(event, yaml.ScalarEvent) and event.tag == "tag:yaml.org,2002:merge":
            raise ValueError("YAML 1.2 has no merge keys")
    return handler.load(block, Loader=_Yaml12)


def _repaired(line: str) -> str:
    """On its second try, Claude Code quotes values that look like YAML syntax, and turns leading tabs into spaces."""
    pair = _PLAIN_PAIR.fullmatch(line)
    if pair is None:
        return re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), line)
    value = pair[2].rstrip()
    if not _NEEDS_QUOTES.search(value):
        return line
    is_quoted = value[0] in "\"'" and value[-1] == value[0]
    if is_quoted:
        return line
    escaped = value.replace("'", "''")
    return f"{pair[1]}: '{escaped}'"


def _no_opening(text: str) -> Unloadable:
    """Explain why a file does not open with a line of three dashes."""
    if "\0" in text[:8]:
        return Unloadable("it is saved as UTF-16", "Save it as UTF-8.")
    if re.match(r"---[^\r\n]", text):
        return Unloadable("line 1 is more than three dashes", "Put --- alone on line 1.")
    if text.startswith("---\r"):
        return Unloadable("its lines end in a bare carriage return", "Save it with LF or CRLF line ends.")
    if re.search(r"^\W*---\s*\n(?:.*\n){0,10}?\s*(?:name|description):", text[:2000], re.M):
        return Unloadable("the front matter does not open on line 1", "Remove everything before the first ---.")
    return Unloadable("it has no front matter", "Start it with a --- block that gives a name and a description.")


def _not_yaml(error: Exception, block: str) -> Unloadable:
    """Explain why the block is not YAML, and on which line."""
    if pasted := re.search(r"^[\w-]+:\xa0|^\xa0", block, re.M):
        line = block.count("\n", 0, pasted.start()) + 1
        return Unloadable("it has a non-breaking space where YAML needs a plain one", "Type the space anew.", line)
    mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
    problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
    fix = "Quote the value, or write a text of several lines as an indented block after `|`."
    return Unloadable(f"the front matter is not valid YAML ({problem})", fix, mark.line + 1 if mark else 1)
