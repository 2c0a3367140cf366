"""A definition's YAML, read as leniently as Claude Code reads it."""

from __future__ import annotations

import re
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from agenttop.model.record import Record

MAX_NESTING = 50
MAX_ALIASES = 200
MAX_BLOCK_CHARS = 256 << 10

_OPENING = re.compile(r"---[ \t]*\n")
_NOT_FOR_PYYAML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")  # Claude Code takes them.
_KEY = re.compile(r"""["']?([^\s:#"'<-][^:"']*?)["']?\s*:(?:\s|$)""")
_PLAIN_PAIR = re.compile(r"([\w-]+):\s+(.+)")
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")


class Unloadable(Exception):
    def __init__(self, reason: str, fix: str, line: int = 1) -> None:
        super().__init__(reason)
        self.reason, self.fix, self.line = reason, fix, line


class Document(Record, frozen=True, kw_only=True):
    fields: dict[Any, Any]
    lines: dict[str, int]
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
    """Raises Unloadable."""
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
    try:
        fields = _load(handler, block)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError):  # PyYAML raises all of these on a wrong tag.
        try:
            fields = _load(handler, "\n".join(map(_repaired, block.split("\n"))))
        except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
            raise _not_yaml(error, block) from None
    fields = fields if isinstance(fields, dict) else {}
    keys = ((_KEY.match(line), number) for number, line in enumerate(block.split("\n"), 1))
    lines = {match[1]: number for match, number in keys if match}
    cut_at = block.count("\n") + 1 if block.rpartition("\n")[2].strip() else None
    return Document(
        fields=fields,
        lines={str(key): lines.get(str(key), 1) for key in fields},
        body=body.lstrip("-").strip(),
        cut_at=cut_at,
    )


def _load(handler: YAMLHandler, block: str) -> object:
    depth = aliases = 0
    for event in yaml.parse(block, _Yaml12):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_NESTING:
            raise Unloadable(f"agenttop reads YAML nested at most {MAX_NESTING} deep", "Flatten the front matter.")
        if aliases > MAX_ALIASES:
            raise Unloadable(f"agenttop reads at most {MAX_ALIASES} YAML aliases", "Write the values out.")
        if isinstance(event, yaml.ScalarEvent) and event.tag == "tag:yaml.org,2002:merge":
            raise ValueError("YAML 1.2 has no merge keys")
    return handler.load(block, Loader=_Yaml12)


def _repaired(line: str) -> str:
    """Claude Code's second try: quote the values that look like YAML syntax, and turn leading tabs into spaces."""
    if (pair := _PLAIN_PAIR.fullmatch(line)) and _NEEDS_QUOTES.search(value := pair[2].rstrip()):
        if value[0] in "\"'" and value[-1] == value[0]:
            return line
        return "{}: '{}'".format(pair[1], value.replace("'", "''"))
    return re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), line)


def _no_opening(text: str) -> Unloadable:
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
    if pasted := re.search(r"^[\w-]+:\xa0|^\xa0", block, re.M):
        line = block.count("\n", 0, pasted.start()) + 1
        return Unloadable("it has a non-breaking space where YAML needs a plain one", "Type the space anew.", line)
    mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
    problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
    fix = "Quote the value, or write a text of several lines as an indented block after `|`."
    return Unloadable(f"the front matter is not valid YAML ({problem})", fix, mark.line + 1 if mark else 1)
