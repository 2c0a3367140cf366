"""`make bench`, or `make bench ONLY="tree usage"`. Needs a Unix and about 1.5 GB of temporary space."""

from __future__ import annotations

import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import commands, screen

BENCHMARKS = (
    commands.tree,
    commands.usage,
    commands.scaling,
    commands.guard,
    screen.first_frame,
    screen.write_to_screen,
    screen.key_to_paint,
    screen.idle,
)

if __name__ == "__main__":
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    if unknown := set(sys.argv[1:]) - by_name.keys():
        sys.exit(f"no benchmark {', '.join(unknown)}: there are {', '.join(by_name)}")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory(prefix="agenttop-bench-") as scratch:
        screen.compile_bytecode(Path(scratch).resolve())
        for name in sys.argv[1:] or by_name:
            by_name[name](Path(scratch).resolve())
