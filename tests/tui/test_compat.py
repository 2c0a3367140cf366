"""Textual still has the private names that tui/compat.py uses, and no other file uses any."""

import ast
import inspect
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
from textual.app import App
from textual.command import CommandPalette

ROOT = Path(__file__).parents[2]
COMPAT = ROOT / "tui" / "compat.py"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Textual's Unix driver cannot be imported")


@cache
def private_names(source):
    """Return the private attributes that the source reads or sets, and the private methods that it defines."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.ClassDef):
            names.update(item.name for item in node.body if isinstance(item, ast.FunctionDef | ast.AsyncFunctionDef))
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


def names_in_textual(cls):
    bases = {base for base in cls.__mro__ if base.__module__.startswith("textual.")}
    files = {Path(inspect.getfile(base)) for base in bases}
    return set().union(*(private_names(file.read_text(encoding="utf-8")) for file in files))


def test_textual_has_every_private_name_that_compat_uses():
    from textual.drivers.linux_driver import LinuxDriver

    bases = {"CompatApp": App, "CompatPalette": CommandPalette, "CompatDriver": LinuxDriver}
    tree = ast.parse(COMPAT.read_text(encoding="utf-8"))
    used = {node.name: private_names(ast.unparse(node)) for node in ast.walk(tree) if isinstance(node, ast.ClassDef)}
    assert used.keys() == bases.keys()
    for name, base in bases.items():
        assert used[name]
        assert used[name] - names_in_textual(base) == set(), name


def classes_outside_compat():
    for folder in ("tui", "widgets"):
        for file in set((ROOT / folder).rglob("*.py")) - {COMPAT}:
            module = import_module(".".join(["agenttop", *file.relative_to(ROOT).with_suffix("").parts]))
            for node in ast.parse(file.read_text(encoding="utf-8")).body:
                if isinstance(node, ast.ClassDef):
                    yield getattr(module, node.name), ast.unparse(node)


def test_no_other_class_uses_a_private_name_of_its_bases_in_textual():
    classes = list(classes_outside_compat())
    assert classes
    for cls, source in classes:
        # NamedTuple has a `_replace` too.
        assert private_names(source) & names_in_textual(cls) <= {"_replace"}, cls
