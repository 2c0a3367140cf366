"""Writes the extract of genai-prices that spares a first run its import. Run it when that package's pin moves."""

from datetime import date
from importlib.metadata import version
from pathlib import Path

import msgspec

from agenttop.cost.price_list import EXTRACT, Extract, resolve_claude

if __name__ == "__main__":
    extract = msgspec.json.encode(
        Extract(release=version("genai-prices"), day=date.today().isoformat(), schedules=resolve_claude())
    )
    Path(EXTRACT).write_bytes(extract.replace(b'"claude-', b'\n"claude-') + b"\n")
