"""Starts the `agenttop` command, and ends it cleanly when its output fails or the user interrupts it."""

import atexit
import errno
import gc
import os
import sys
from contextlib import suppress
from itertools import pairwise

_INTERRUPTED = 130  # This is the shell's exit code for Ctrl-C.
_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF)


def main() -> None:
    # What is imported and read is kept to the end and holds few cycles, so collections would only cost time.
    gc.set_threshold(1_000_000, 50, 100)
    atexit.register(gc.freeze)
    try:
        _run_and_flush(sys.argv[1:])
    except OSError as error:
        if error.errno != errno.EPIPE:
            _explain(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        _drop_unwritten()


def guard() -> None:
    """Run `agenttop guard` under the name that a shared hook calls."""
    sys.argv.insert(1, "guard")
    main()


def _run_and_flush(arguments: list[str]) -> None:
    """Run the command. One that succeeds still fails with OSError if its output cannot be written."""
    if sys.stdout is None:
        raise OSError(errno.EBADF, "the output is closed")
    try:
        _run(arguments)
    except SystemExit as ending:
        if not ending.code:
            sys.stdout.flush()
        raise
    sys.stdout.flush()


def _explain(error: OSError) -> None:
    from agenttop.text.safe import one_line

    parts = ["agenttop"]
    if error.errno in _WRITE_ERRORS:
        parts.append("cannot write")
    if error.filename:
        parts.append(str(error.filename))
    parts.append(str(error.strerror or error))
    with suppress(OSError):
        print(one_line(": ".join(parts)), file=sys.stderr)


def _drop_unwritten() -> None:
    """Drop output that cannot be written. Python would try it again, print the error, and exit with 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _has_subcommand_or_help(arguments: list[str]) -> bool:
    for previous, word in pairwise(arguments):
        is_folder_name = previous in ("--config-dir", "--project")
        if not is_folder_name and word in ("install", "uninstall", "status", "--help", "-h"):
            return True
    return False


def _run(arguments: list[str]) -> None:
    # A hook has to start fast, and must never exit with 2 as click does on a wrong option.
    is_hook = not _has_subcommand_or_help(arguments)
    if is_hook and arguments[:1] == ["guard"]:
        from agenttop.control.guard import hook

        hook.main(arguments[1:])
    elif is_hook and arguments[:1] == ["statusline"]:
        from agenttop.control.statusline import line

        line.main(arguments[1:])
    elif arguments == ["relay"]:
        from agenttop.control.plugin import relay

        relay.main()
    else:
        from agenttop.cli.group import agenttop

        agenttop(prog_name="agenttop")


if __name__ == "__main__":
    main()
