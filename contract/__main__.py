"""`make contract`. Exits with 1 if anything differs, and with 2 if it could not be tried."""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from agenttop.claude.releases import CHECKED
from contract import compare, sandbox
from contract.home import Home, Stuck
from contract.install import install
from contract.plugin_scenes import PLUGIN_SCENES
from contract.scenes import SCENES
from contract.shapes import drift, shapes_in
from contract.simulate import simulate
from contract.subscriber_scenes import SUBSCRIBER_SCENES

_NAMES = [*SCENES, *PLUGIN_SCENES, *SUBSCRIBER_SCENES]


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m contract", description=__doc__)
    parser.add_argument("--version", default="latest", help=f"a release, a tag of npm's, or `checked` for {CHECKED}")
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"only these of: {', '.join(_NAMES)}")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.scenes if name not in _NAMES]:
        parser.error(f"no scene is called {unknown[0]}")
    scratch, held = Path(tempfile.mkdtemp(prefix="agenttop-contract-")).resolve(), True
    try:
        sandbox.unshare()
        program, release = install(CHECKED if options.version == "checked" else options.version, scratch / "npm")
        print(f"Claude Code {release}", flush=True)
        held = _holds(list(dict.fromkeys(options.scenes or _NAMES)), program, release, scratch)
    except sandbox.NotIsolated as error:
        print(f"Claude Code cannot be isolated here, so it was not started: {error}", file=sys.stderr)
        return 2
    except Stuck as error:
        print(error, file=sys.stderr)
        return 2
    finally:
        shutil.rmtree(scratch if held else scratch / "npm", ignore_errors=True)
    print(f"The contract holds on {release}." if held else f"It is broken on {release}. The runs are in {scratch}")
    return 0 if held else 1


def _holds(names: list[str], program: Path, release: str, scratch: Path) -> bool:
    verdicts = [_report(name, _differences(name, program, release, scratch / name)) for name in names]
    # No one scene has every kind of row, and neither has a run that broke off.
    if all(verdicts) and len(names) == len(_NAMES):
        folders = [scratch / name for name in SCENES if SCENES[name].is_simulated_in_full]
        real = shapes_in(folder / "home" / ".claude" for folder in folders)
        simulated = shapes_in(folder / "simulated" / ".claude" for folder in folders)
        verdicts.append(_report("row shapes", drift(real, simulated)))
    return all(verdicts)


def _differences(name: str, program: Path, release: str, folder: Path) -> Iterator[str]:
    outcome = sandbox.perform(name, program, folder)
    yield from outcome.ledger.faults
    if (real := outcome.reports) is None:
        return
    scene = SCENES[name]
    yield from compare.with_script(scene, real)
    yield from compare.with_ledger(scene, real, outcome.ledger, release)
    home = Home(folder / "simulated")
    simulate(scene, home)
    simulated = home.reports()
    for line in (*compare.with_script(scene, simulated), *compare.with_simulator(real, simulated)):
        yield f"on the simulator's rows, {line}"


def _report(name: str, differences: Iterable[str]) -> bool:
    started, lines = time.monotonic(), list(differences)
    print(f"{'FAIL' if lines else 'ok':<5}{name:<12}{time.monotonic() - started:5.1f} s", flush=True)
    for line in lines:
        print(f"     {name}: {line}", flush=True)
    return not lines


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
