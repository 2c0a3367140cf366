"""`make bench [ONLY="tree usage"] [SESSION=DIR] [HISTORY=DIR]`. Needs a Unix and about 1.5 GB of temporary space."""

from __future__ import annotations

import argparse
import os
import platform
import subprocess
import tempfile
from pathlib import Path

from benchmarks import board, commands, growth, screen, usage
from benchmarks.inputs import Inputs
from benchmarks.terminal import Terminal
from benchmarks.timing import CCUSAGE

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        usage.usage,
        commands.tree,
        commands.small_tree,
        commands.profile,
        commands.long_profile,
        commands.profile_all,
        commands.export,
        commands.follow,
        commands.guard,
        commands.hooks,
        screen.opening,
        screen.frame,
        screen.keys,
        screen.idle,
        board.board,
        growth.every_command,
        growth.hard_cases,
    )
}


def config_folder(name: str) -> Path:
    folder = Path(name).expanduser().resolve()
    if not (folder / "projects").is_dir():
        raise argparse.ArgumentTypeError(f"{folder} is no config folder: it has no projects/")
    return folder


def compile_bytecode(inputs: Inputs) -> None:
    """An installed program has been compiled, and compiling the price list alone takes 60 MB."""
    for command in growth.COMMANDS:
        growth.first_run(inputs.small, command).run(inputs.small)
    with Terminal(inputs.small) as terminal:
        terminal.loaded()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=", ".join(BENCHMARKS))
    parser.add_argument("--session", type=config_folder, help="a config folder with one large session; only read")
    parser.add_argument("--history", type=config_folder, help="a config folder with many sessions; only read")
    options = parser.parse_args()
    if unknown := set(options.only) - BENCHMARKS.keys():
        parser.error(f"no benchmark {', '.join(unknown)}: there are {', '.join(BENCHMARKS)}")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory(prefix="agenttop-bench-") as scratch:
        inputs = Inputs(Path(scratch).resolve(), options.session, options.history)
        if CCUSAGE:
            print(subprocess.check_output([CCUSAGE, "--version"], env=inputs.small.env, text=True).strip())
        else:
            print("No ccusage in $CCUSAGE or on the PATH, so no ratios to it")
        compile_bytecode(inputs)
        for name in options.only or BENCHMARKS:
            BENCHMARKS[name](inputs)


if __name__ == "__main__":
    main()
