"""Every source of definitions, in Claude Code's order of precedence."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from agenttop.claude.definitions.settings import read_settings
from agenttop.claude.definitions.settings_files import SettingsFiles, settings_files
from agenttop.claude.layout import entries, folders_up
from agenttop.claude.values import Json, as_dict, as_list, as_str, as_strings, read_json, signature
from agenttop.model.record import Record
from agenttop.model.types import AgentType, Catalog, Scope, Settings, Skipped

BUILT_IN = (
    AgentType(name="general-purpose", description="Any task; used when a spawn names no type.", scope="built-in"),
    AgentType(name="claude", description="Any task.", scope="built-in"),
    AgentType(name="fork", description="A copy of its parent's conversation, given one task.", scope="built-in"),
    AgentType(name="Explore", description="Searches the code and changes nothing.", scope="built-in", can_spawn=False),
    AgentType(
        name="Plan", description="Studies the code for a plan and changes nothing.", scope="built-in", can_spawn=False
    ),
    AgentType(
        name="claude-code-guide", description="Answers questions about Claude Code.", scope="built-in", can_spawn=False
    ),
    AgentType(
        name="statusline-setup",
        description="Sets up the status line.",
        scope="built-in",
        tools=("Read", "Edit"),
        listed_tools=("Read", "Edit"),
        can_spawn=False,
    ),
    AgentType(
        name="workflow-subagent", description="One step of a workflow script.", scope="built-in", can_spawn=False
    ),
)


def managed_folder() -> Path:
    folders = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
    return Path(folders.get(sys.platform, "/etc/claude-code"))


class _Source(Record, frozen=True, kw_only=True):
    path: Path
    scope: Scope
    prefix: str = ""


class CatalogLoader:
    """Loads a project's catalog, parsing again only the files that changed."""

    def __init__(self, config: Path, project: Path, home: Path, managed: Path) -> None:
        self._config = config
        self._project, self._home, self._managed = project, home, managed
        # A .claude in the home folder is the user's, not a project's.
        self._folders = [folder for folder in folders_up(project, home) if folder != home] or [project]
        self._parsed: dict[tuple[object, ...], AgentType | Skipped] = {}

    def watched(self) -> list[Path]:
        files = self.settings_files()
        places = [self._config, *(folder / ".claude" for folder in self._folders)]
        return [*(place / "agents" for place in places), files.user, files.shared, *files.local]

    def settings_files(self) -> SettingsFiles:
        return settings_files(self._config, self._project, self._home, self._managed)

    def settings(self) -> Settings:
        return read_settings(self.settings_files())

    def load(self) -> Catalog:
        settings = self.settings()
        in_force: dict[str, AgentType] = {}
        shadowed, skipped, parsed = [], [], {}
        for path, source in self._files(settings):
            key: tuple[object, ...] = (path, source.scope, source.prefix)
            with suppress(OSError):
                key += signature(os.stat(path))
            found = parsed[key] = self._parsed.get(key) or _read(path, source)
            if isinstance(found, Skipped):
                skipped.append(found)
            elif in_force.setdefault(found.name, found) is not found:
                shadowed.append(found)
        self._parsed = parsed
        shadowed += [each for each in BUILT_IN if in_force.setdefault(each.name, each) is not each]
        types = sorted(in_force.values(), key=lambda each: (get_args(Scope).index(each.scope), each.path or ""))
        memories = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules")
        has_claude_md = any(os.path.exists(folder / name) for folder in self._folders for name in memories)
        return Catalog(
            types=tuple(types),
            shadowed=tuple(shadowed),
            skipped=tuple(sorted(skipped, key=lambda each: each.path)),
            settings=settings,
            has_claude_md=has_claude_md,
        )

    def _files(self, settings: Settings) -> Iterator[tuple[str, _Source]]:
        user = self._config / "agents"
        projects = [folder / ".claude" / "agents" for folder in self._folders]
        sources = [
            _Source(path=self._managed / ".claude" / "agents", scope="managed"),
            *(_Source(path=folder, scope="project") for folder in projects if folder != user),
            _Source(path=user, scope="user"),
            *self._plugins(settings),
        ]
        seen: set[str] = set()
        for source in sources:
            # Of two files with one name, Claude Code keeps the one whose path sorts last.
            for path, subfolders in sorted(_markdown_files(str(source.path), seen), reverse=True):
                prefix = source.prefix and source.prefix + "".join(f"{name}:" for name in subfolders)
                yield path, replace(source, prefix=prefix)

    def _plugins(self, settings: Settings) -> Iterator[_Source]:
        installed = as_dict(_json_or_empty(self._config / "plugins" / "installed_plugins.json").get("plugins"))
        for key, installs in installed.items():
            ours = [install for install in map(as_dict, as_list(installs) or [installs]) if self._applies(install)]
            if not settings.plugins.get(key) or not ours:
                continue
            root = self._install_folder(as_str(ours[0]["installPath"]))
            manifest = _json_or_empty(root / ".claude-plugin" / "plugin.json")
            listed = as_strings(manifest.get("agents")) or [as_str(manifest.get("agents")) or "agents"]
            for relative in listed:
                if (path := Path(os.path.normpath(root / relative))).is_relative_to(root):
                    yield _Source(
                        path=path, scope="plugin", prefix=f"{as_str(manifest.get('name')) or key.partition('@')[0]}:"
                    )

    def _applies(self, install: Json) -> bool:
        project = as_str(install.get("projectPath"))
        return bool(as_str(install.get("installPath"))) and (not project or Path(project) in self._folders)

    def _install_folder(self, recorded: str) -> Path:
        """The recorded path is absolute, so it is stale in a copied or mounted config folder."""
        if match := re.search(r"[\\/]plugins[\\/]((?:cache|marketplaces)[\\/].*)", recorded):
            return Path(os.path.normpath(self._config / "plugins" / match[1].replace("\\", "/")))
        return Path(recorded)


def _read(path: str, source: _Source) -> AgentType | Skipped:
    from agenttop.claude.definitions.definition import (
        read_definition,  # YAML is slow to import, and many projects need none.
    )

    return read_definition(Path(path), source.scope, str(source.path), source.prefix)


def _json_or_empty(path: Path) -> Json:
    try:
        return read_json(path)
    except (OSError, ValueError):
        return {}


def _markdown_files(root: str, seen: set[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each file with the subfolders above it. Links are followed, but nothing is visited twice."""
    stack: list[tuple[str, tuple[str, ...]]] = [(root, ())]
    if root.endswith(".md") and os.path.isfile(root):
        yield stack.pop()
    while stack:
        folder, names = stack.pop()
        if "\0" in folder or (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        below = []
        for entry in sorted(entries(folder), key=lambda entry: entry.name):
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                below.append((entry.path, (*names, entry.name)))
            elif entry.name.lower().endswith(".md"):
                target = os.path.realpath(entry.path) if entry.is_symlink() else os.path.join(real, entry.name)
                if target not in seen:
                    seen.add(target)
                    yield entry.path, names
        stack += reversed(below)
