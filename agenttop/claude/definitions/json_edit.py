"""Changes one place in a JSON text, and leaves every other character as it was. The text must be valid."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Route = Sequence[str | int]  # Keys and indexes, from the top.

_BETWEEN = re.compile(r"[\ufeff\s,:]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int  # Where the value starts, after any key.
    end: int


class _Container(NamedTuple):
    opening: int
    members: list[_Member]
    closing: int

    def place_of(self, key: str | int) -> int:
        return [member.key for member in self.members].index(key)


def replaced(text: str, route: Route, value: str) -> str:
    parent = _container(text, route[:-1])
    member = parent.members[parent.place_of(route[-1])]
    return text[: member.value] + json.dumps(value, ensure_ascii=False) + text[member.end :]


def removed(text: str, route: Route) -> str:
    opening, members, closing = parent = _container(text, route[:-1])
    place = parent.place_of(route[-1])
    if len(members) == 1:
        return text[: opening + 1] + text[closing:]
    if place == 0:
        return text[: members[0].start] + text[members[1].start :]
    return text[: members[place - 1].end] + text[members[place].end :]


def appended(text: str, route: Route, value: object, key: str | None = None) -> str:
    """With a last member in that list, or with a key in that object, laid out like its neighbours."""
    opening, members, closing = _container(text, route)
    newline = "\r\n" if "\r\n" in text else "\n"
    top = _container(text, ())
    step = _indent_at(text, top.members[0].start) if top.members else "  "
    is_one_line = "\n" not in (text[opening:closing] if members else text.strip()) and bool(top.members)
    new = json.dumps(value, indent=None if is_one_line else step, ensure_ascii=False)
    new = new if key is None else f"{json.dumps(key)}: {new}"
    outer = newline + _indent_at(text, opening)
    inner = newline + _indent_at(text, members[-1].start) if members else outer + step
    new = new.replace("\n", inner)
    if members:
        return f"{text[: members[-1].end]},{' ' if is_one_line else inner}{new}{text[members[-1].end :]}"
    return text[: opening + 1] + (new if is_one_line else inner + new + outer) + text[closing:]


def _container(text: str, route: Route) -> _Container:
    found = _container_at(text, _next_token(text, 0))
    for key in route:
        found = _container_at(text, found.members[found.place_of(key)].value)
    return found


def _container_at(text: str, opening: int) -> _Container:
    members: list[_Member] = []
    start = _next_token(text, opening + 1)
    while text[start] not in "]}":
        key, after_key = _decode(text, start) if text[opening] == "{" else (len(members), start)
        value = _next_token(text, after_key)
        members.append(_Member(key=key, start=start, value=value, end=_decode(text, value)[1]))
        start = _next_token(text, members[-1].end)
    return _Container(opening=opening, members=members, closing=start)


def _next_token(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
