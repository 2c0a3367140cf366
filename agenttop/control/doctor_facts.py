"""Describes what `agenttop doctor` reports. The fields' names and order are those of its JSON."""

from msgspec import Struct


class ClaudeCode(Struct):
    """This sets the newest release in any session against the one that agenttop was checked with."""

    newest_seen: str | None
    checked: str
    is_newer: bool


class Folders(Struct):
    """These are the places that agenttop uses, as they are shown."""

    claude_code: str | None
    project: str | None
    config_file: str | None
    cache: str | None
    state: str | None


class GuardFacts(Struct):
    """This is one installed guard, with the result of its trial."""

    path: str
    limits: list[str]
    runs: bool | None
    trial: str
    stops: bool


class Plugin(Struct):
    """This is the plugin that `agenttop install` added. If it does not work, the report's faults say why."""

    folder: str
    works: bool


class StatusLine(Struct):
    """This is the status line that is in force."""

    path: str
    is_agenttop: bool


class PriceList(Struct):
    """This says where prices come from."""

    genai_prices: str
    date: str
    own_prices: int


class DoctorReport(Struct):
    """This is the whole report."""

    agenttop: str
    python: str
    system: str
    packages: dict[str, str]
    claude_code: ClaudeCode
    folders: Folders
    faults: list[str]
    plugin: Plugin | None
    guards: list[GuardFacts]
    status_line: StatusLine | None
    price_list: PriceList
    sessions: int
    skipped: int
    unexplained_gaps: int
    unpriced_models: list[str]
    unknown: dict[str, int]
