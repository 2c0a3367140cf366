"""Builds the wheel, checks that nothing is missing from it, and runs it away from the checkout."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# In a checkout without symlinks, these are small files.
LINKS = [ROOT / "agenttop" / name for name in ("tui", "widgets", "themes")]
OPEN_THE_SCREEN = """
import asyncio, pathlib
from still import demo_at, press
async def main():
    async with demo_at(pathlib.Path.home(), 80).run_test() as pilot:
        await press(pilot, "j", "r")
        assert "loyalty" in pilot.app.export_screenshot()
asyncio.run(main())
"""


def main(scratch: Path) -> None:
    subprocess.run([sys.executable, "-m", "build", "--outdir", scratch, ROOT], check=True, stdout=subprocess.DEVNULL)
    (wheel,) = scratch.glob("*.whl")
    wanted = {
        (Path("agenttop") / path.relative_to(ROOT / "agenttop" if folder == "agenttop" else ROOT)).as_posix()
        for folder in ("agenttop", "tui", "widgets", "themes")
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and path not in LINKS
    }
    if missing := wanted - set(zipfile.ZipFile(wheel).namelist()):
        sys.exit(f"missing from the wheel: {sorted(missing)}")
    venv.create(scratch / "env", with_pip=True)
    tools = scratch / "env" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([tools / "python", "-m", "pip", "install", "-q", wheel], check=True)
    homes = ("HOME", "USERPROFILE", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
    away = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    away |= {**dict.fromkeys(homes, str(scratch)), "CLAUDE_CONFIG_DIR": str(scratch / ".claude")}
    subprocess.run([tools / "agenttop", "demo"], check=True, cwd=scratch, env=away, stdout=subprocess.DEVNULL)
    shutil.copy(ROOT / "scripts" / "still.py", scratch)
    subprocess.run([tools / "python", "-c", OPEN_THE_SCREEN], check=True, cwd=scratch, env=away)
    print(f"{wheel.name}: {len(wanted)} files, and it runs")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
