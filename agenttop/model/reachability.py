"""This module works out which agent types lead to which, along the children that they declare."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import or_

Graph = Mapping[str, Sequence[str]]


class Reachability:
    """It answers which types lie below a type, at any depth.

    A set of types is the bits of an integer, since thousands of types can each lead to all the others.
    """

    def __init__(self, children: Graph) -> None:
        self._bits = {name: 1 << number for number, name in enumerate(children)}
        # The types of a group all lead to one another. Each group comes after those below it.
        self.groups = _groups(children)
        self._below: dict[str, int] = {}
        for group in self.groups:
            declared = {child for name in group for child in children[name]}
            below = _union(self._bits[child] | self._below.get(child, 0) for child in declared)
            self._below |= dict.fromkeys(group, below)
        self._indirect = {name: self._below_any(declared) for name, declared in children.items()}

    def leads(self, start: str, end: str) -> bool:
        """Say whether `end` can run somewhere below `start`."""
        return bool(self._below[start] & self._bits[end])

    def below(self, start: str) -> list[str]:
        """Return the types that can run somewhere below this one."""
        digits = reversed(f"{self._below[start]:b}")
        return [name for name, digit in zip(self._bits, digits, strict=False) if digit == "1"]

    def size(self, start: str) -> int:
        """Count this type and those below it."""
        return (self._below[start] | self._bits[start]).bit_count()

    def is_indirect(self, parent: str, child: str) -> bool:
        """Say whether a child is listed for the sake of `claude --agent`, and is really a grandchild or deeper."""
        return bool(self._indirect.get(parent, 0) & self._bits.get(child, 0))

    def _below_any(self, names: Iterable[str]) -> int:
        """Return the types below any of these. One on a cycle is left out, since it would lie below itself."""
        return _union(self._below[name] for name in names if not self.leads(name, name))


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _groups(children: Graph) -> list[list[str]]:
    """Return the strongly connected components, by Kosaraju's two searches."""
    parents: dict[str, list[str]] = {name: [] for name in children}
    for name, declared in children.items():
        for child in declared:
            parents[child].append(name)
    seen: set[str] = set()
    order: list[str] = []
    for start in children:
        order += _search(parents, start, seen)
    seen.clear()
    groups = [_search(children, start, seen) for start in reversed(order)]
    return [group for group in groups if group]


def _search(graph: Graph, start: str, seen: set[str]) -> list[str]:
    """Visit what is not yet seen from `start`, depth first. Each name is returned after all that it leads to."""
    if start in seen:
        return []
    seen.add(start)
    finished = []
    stack = [(start, iter(graph[start]))]
    while stack:
        name, neighbours = stack[-1]
        unseen = next((neighbour for neighbour in neighbours if neighbour not in seen), None)
        if unseen is None:
            stack.pop()
            finished.append(name)
        else:
            seen.add(unseen)
            stack.append((unseen, iter(graph[unseen])))
    return finished
