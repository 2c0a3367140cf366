"""Which types lead to which, along declared edges."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import or_

Graph = Mapping[str, Sequence[str]]


class Reachability:
    """A set of types is the bits of an integer, since thousands of types can each lead to all the others."""

    def __init__(self, children: Graph) -> None:
        self._bits = {name: 1 << number for number, name in enumerate(children)}
        self._below: dict[str, int] = {}
        self.groups = _groups(children)  # Of types that all lead to one another. Each comes after those below it.
        for group in self.groups:
            named = {child for name in group for child in children[name]}
            below = _union(self._bits[child] | self._below.get(child, 0) for child in named)
            self._below |= dict.fromkeys(group, below)
        onward = {name: 0 if self.leads(name, name) else self._below[name] for name in children}
        self._indirect = {name: _union(map(onward.__getitem__, its)) for name, its in children.items()}

    def leads(self, start: str, end: str) -> bool:
        return bool(self._below[start] & self._bits[end])

    def below(self, start: str) -> list[str]:
        digits = f"{self._below[start]:b}"[::-1]
        return [name for name, digit in zip(self._bits, digits, strict=False) if digit == "1"]

    def size(self, start: str) -> int:
        """With the type itself."""
        return (self._below[start] | self._bits[start]).bit_count()

    def is_indirect(self, parent: str, child: str) -> bool:
        """Listed for the sake of `claude --agent`, and really a grandchild or deeper."""
        return bool(self._indirect.get(parent, 0) & self._bits.get(child, 0))


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _groups(children: Graph) -> list[list[str]]:
    """The strongly connected components, by Kosaraju's two searches."""
    parents: dict[str, list[str]] = {name: [] for name in children}
    for name, its in children.items():
        for child in its:
            parents[child].append(name)
    seen: set[str] = set()
    order = [name for start in children for name in _search(parents, start, seen)]
    seen.clear()
    return [group for start in reversed(order) if (group := _search(children, start, seen))]


def _search(graph: Graph, start: str, seen: set[str]) -> list[str]:
    """What is not yet seen from there, each after all that it leads to."""
    if start in seen:
        return []
    seen.add(start)
    finished, stack = [], [(start, iter(graph[start]))]
    while stack:
        if (name := next((name for name in stack[-1][1] if name not in seen), None)) is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(name)
            stack.append((name, iter(graph[name])))
    return finished
