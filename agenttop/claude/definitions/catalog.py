"""This module loads agent definitions from every source, in Claude Code's order of precedence."""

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
from agenttop.claude.file_names import DEFINITIONS_FOLDER, PROJECT_INSTRUCTIONS, SETTINGS_FOLDER
from agenttop.claude.layout import folder_entries, folders_up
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
    """Return the folder in which an administrator keeps settings for every user of this system."""
    folders = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
    return Path(folders.get(sys.platform, "/etc/claude-code"))


class _Source(Record, frozen=True, kw_only=True):
    """A source is a folder of definitions, or one file that a plugin lists."""

    path: Path
    scope: Scope
    prefix: str = ""  # A plugin's types have this before their names, such as `plugin:subfolder:`.


class CatalogLoader:
    """It loads a project's catalog, and parses again only the files that changed."""

    def __init__(self, config: Path, project: Path, home: Path, managed: Path) -> None:
        self._config = config
        self._project = project
        self._home = home
        self._managed = managed
        # A .claude in the home folder is the user's, not a project's.
        self._folders = [folder for folder in folders_up(project, home) if folder != home] or [project]
        self._parsed: dict[tuple[object, ...], AgentType | Skipped] = {}

    def watched(self) -> list[Path]:
        """Return the folders and files in which a change can change the catalog."""
        files = self.settings_files()
        user_folder = self._config / DEFINITIONS_FOLDER
        return [user_folder, *map(_definitions_in, self._folders), files.user, files.shared, *files.local]

    def settings_files(self) -> SettingsFiles:
        return settings_files(self._config, self._project, self._home, self._managed)

    def settings(self) -> Settings:
        return read_settings(self.settings_files())

    def load(self) -> Catalog:
        """Read everything. Of the types that share a name, the first found is in force."""
        settings = self.settings()
        in_force: dict[str, AgentType] = {}
        shadowed = []
        skipped = []
        for found in (*self._read_definitions(settings), *BUILT_IN):
            if isinstance(found, Skipped):
                skipped.append(found)
            elif found.name not in in_force:
                in_force[found.name] = found
            elif in_force[found.name] is not found:  # A plugin can list one file twice.
                shadowed.append(found)
        return Catalog(
            types=tuple(sorted(in_force.values(), key=_by_scope_and_path)),
            shadowed=tuple(shadowed),
            skipped=tuple(sorted(skipped, key=lambda file: file.path)),
            settings=settings,
            has_claude_md=any(map(_has_instructions, self._folders)),
        )

    def _read_definitions(self, settings: Settings) -> list[AgentType | Skipped]:
        definitions = []
        parsed = {}
        for path, source in self._files(settings):
            key: tuple[object, ...] = (path, source.scope, source.prefix)
            with suppress(OSError):
                key += signature(os.stat(path))
            parsed[key] = self._parsed.get(key) or _read(path, source)
            definitions.append(parsed[key])
        self._parsed = parsed  # This forgets the files that have gone or changed.
        return definitions

    def _files(self, settings: Settings) -> Iterator[tuple[str, _Source]]:
        """Yield each definition's path with its source, the highest in precedence first."""
        seen: set[str] = set()
        for source in self._sources(settings):
            # Of two files with one name, Claude Code keeps the one whose path sorts last.
            for path, subfolders in sorted(_markdown_files(str(source.path), seen), reverse=True):
                if source.prefix:
                    prefix = source.prefix + "".join(f"{name}:" for name in subfolders)
                    yield path, replace(source, prefix=prefix)
                else:
                    yield path, source

    def _sources(self, settings: Settings) -> Iterator[_Source]:
        user_folder = self._config / DEFINITIONS_FOLDER
        yield _Source(path=_definitions_in(self._managed), scope="managed")
        for folder in map(_definitions_in, self._folders):
            if folder != user_folder:
                yield _Source(path=folder, scope="project")
        yield _Source(path=user_folder, scope="user")
        yield from self._plugin_sources(settings)

    def _plugin_sources(self, settings: Settings) -> Iterator[_Source]:
        installed = as_dict(_json_or_empty(self._config / "plugins" / "installed_plugins.json").get("plugins"))
        for key, recorded in installed.items():
            installs = map(as_dict, as_list(recorded) or [recorded])  # There is a list of installs, or only one.
            install = next(filter(self._applies, installs), None)
            if install and settings.plugins.get(key):
                yield from _sources_in_plugin(key, self._install_folder(as_str(install["installPath"])))

    def _applies(self, install: Json) -> bool:
        """Say whether a plugin was installed for this project, or for all."""
        if not as_str(install.get("installPath")):
            return False
        project = as_str(install.get("projectPath"))
        return not project or Path(project) in self._folders

    def _install_folder(self, recorded: str) -> Path:
        """The recorded path is absolute, so it is stale in a copied or mounted config folder."""
        if match := re.search(r"[\\/]plugins[\\/]((?:cache|marketplaces)[\\/].*)", recorded):
            return Path(os.path.normpath(self._config / "plugins" / match[1].replace("\\", "/")))
        return Path(recorded)


def _definitions_in(folder: Path) -> Path:
    return folder / SETTINGS_FOLDER / DEFINITIONS_FOLDER


def _has_instructions(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in (*PROJECT_INSTRUCTIONS, f"{SETTINGS_FOLDER}/rules"))


def _by_scope_and_path(agent_type: AgentType) -> tuple[int, str]:
    return get_args(Scope).index(agent_type.scope), agent_type.path or ""


def _sources_in_plugin(key: str, root: Path) -> Iterator[_Source]:
    """The key is `NAME@MARKETPLACE`. The manifest may list one place or several, which must lie inside the plugin."""
    manifest = _json_or_empty(root / ".claude-plugin" / "plugin.json")
    name = as_str(manifest.get("name")) or key.partition("@")[0]
    listed = manifest.get("agents")
    for relative in as_strings(listed) or [as_str(listed) or DEFINITIONS_FOLDER]:
        path = Path(os.path.normpath(root / relative))
        if path.is_relative_to(root):
            yield _Source(path=path, scope="plugin", prefix=f"{name}:")


def _read(path: str, source: _Source) -> AgentType | Skipped:
    # YAML is slow to import, and many projects need none.
    from agenttop.claude.definitions.definition import read_definition

    return read_definition(Path(path), source.scope, str(source.path), source.prefix)


def _json_or_empty(path: Path) -> Json:
    try:
        return read_json(path)
    except (OSError, ValueError):
        return {}


def _markdown_files(root: str, seen: set[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each file with the names of the subfolders above it. Links are followed, but nothing is visited twice."""
    if root.endswith(".md") and os.path.isfile(root):
        yield root, ()
        return
    if "\0" in root:  # A plugin's manifest can hold what no path can.
        return
    stack: list[tuple[str, tuple[str, ...]]] = [(root, ())]
    while stack:
        folder, names = stack.pop()
        real_folder = os.path.realpath(folder)
        if real_folder in seen:
            continue
        seen.add(real_folder)
        subfolders = []
        for entry in sorted(folder_entries(folder), key=lambda entry: entry.name):
            if _is_folder(entry):
                subfolders.append((entry.path, (*names, entry.name)))
            elif entry.name.lower().endswith(".md"):
                target = os.path.realpath(entry.path) if entry.is_symlink() else os.path.join(real_folder, entry.name)
                if target not in seen:
                    seen.add(target)
                    yield entry.path, names
        stack += reversed(subfolders)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink():
        return os.path.isdir(entry)  # `is_dir` would raise on a loop of links.
    return entry.is_dir()
