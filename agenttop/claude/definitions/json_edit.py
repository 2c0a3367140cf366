"""This module changes one place in a valid JSON text, and leaves every other character as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Route = Sequence[str | int]  # Keys and indexes, from the top.

_BETWEEN = re.compile(r"[\ufeff\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    """A member is an item of a list, or a key with its value. The numbers are positions in the text."""

    key: str | int
    start: int
    value: int  # Where the value starts, after any key.
    end: int


class _Container(NamedTuple):
    """A container is a list or an object, with the positions of its brackets."""

    opening: int
    members: list[_Member]
    closing: int

    def place_of(self, key: str | int) -> int:
        return [member.key for member in self.members].index(key)


def replaced(text: str, route: Route, value: str | int) -> str:
    """Return the text with a new string or number as the value at that route."""
    parent = _container(text, route[:-1])
    member = parent.members[parent.place_of(route[-1])]
    return text[: member.value] + json.dumps(value, ensure_ascii=False) + text[member.end :]


def removed(text: str, route: Route) -> str:
    """Return the text without the member at that route, and without its comma."""
    parent = _container(text, route[:-1])
    members = parent.members
    place = parent.place_of(route[-1])
    if len(members) == 1:
        return text[: parent.opening + 1] + text[parent.closing :]
    if place == 0:
        return text[: members[0].start] + text[members[1].start :]
    return text[: members[place - 1].end] + text[members[place].end :]


def appended(text: str, route: Route, value: object, key: str | None = None) -> str:
    """Return the text with a last item in that list, or a last key in that object, laid out like its neighbours."""
    container = _container(text, route)
    top = _container(text, ())
    newline = "\r\n" if "\r\n" in text else "\n"
    indent_step = _indent_at(text, top.members[0].start) if top.members else "  "
    is_one_line = bool(top.members) and _is_on_one_line(text, container)
    member = json.dumps(value, indent=None if is_one_line else indent_step, ensure_ascii=False)
    if key is not None:
        member = f"{json.dumps(key)}: {member}"

    if container.members:
        last = container.members[-1]
        line_break = newline + _indent_at(text, last.start)
        separator = ", " if is_one_line else "," + line_break
        return text[: last.end] + separator + member.replace("\n", line_break) + text[last.end :]

    if not is_one_line:
        outer_break = newline + _indent_at(text, container.opening)
        inner_break = outer_break + indent_step
        member = inner_break + member.replace("\n", inner_break) + outer_break
    return text[: container.opening + 1] + member + text[container.closing :]


def _is_on_one_line(text: str, container: _Container) -> bool:
    """An empty container shows no style of its own, so it follows the whole text."""
    if container.members:
        return "\n" not in text[container.opening : container.closing]
    return "\n" not in text.strip()


def _container(text: str, route: Route) -> _Container:
    found = _container_at(text, _next_token(text, 0))
    for key in route:
        found = _container_at(text, found.members[found.place_of(key)].value)
    return found


def _container_at(text: str, opening: int) -> _Container:
    members: list[_Member] = []
    start = _next_token(text, opening + 1)
    while text[start] not in "]}":
        if text[opening] == "{":
            key, after_key = _decode(text, start)
            value = _next_token(text, after_key)
        else:
            key = len(members)
            value = start
        _, end = _decode(text, value)
        members.append(_Member(key=key, start=start, value=value, end=end))
        start = _next_token(text, end)
    return _Container(opening=opening, members=members, closing=start)


def _next_token(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
