"""The `agenttop` command."""

import atexit
import errno
import gc
import os
import sys
from contextlib import suppress
from itertools import pairwise


def main() -> None:
    # What is imported and read is kept to the end and holds few cycles, so collections would only cost time.
    gc.set_threshold(1_000_000, 50, 100)
    atexit.register(gc.freeze)
    try:
        try:
            if sys.stdout is None:
                raise OSError(errno.EBADF, "the output is closed")
            _run(sys.argv[1:])
        except SystemExit as ending:
            if not ending.code:
                sys.stdout.flush()
            raise
        sys.stdout.flush()
    except OSError as error:
        if error.errno != errno.EPIPE:
            _explain(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        _drop_unwritten()


def guard() -> None:
    """Runs `agenttop guard` under the name that a shared hook calls."""
    sys.argv.insert(1, "guard")
    main()


def _explain(error: OSError) -> None:
    from agenttop.text.safe import one_line

    is_write = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF)
    parts = ("agenttop", "cannot write" * is_write, error.filename, error.strerror or error)
    with suppress(OSError):
        print(one_line(": ".join(str(part) for part in parts if part)), file=sys.stderr)


def _drop_unwritten() -> None:
    """Python would try it again on the way out, print the error, and exit with 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _run(arguments: list[str]) -> None:
    # A hook has to start fast, and must never exit with 2 as click does on a wrong option.
    words = (word for before, word in pairwise(arguments) if before not in ("--config-dir", "--project"))
    is_hook = {"install", "uninstall", "status", "--help", "-h"}.isdisjoint(words)
    if is_hook and arguments[:1] == ["guard"]:
        from agenttop.control.guard import hook as hook

        hook.main(arguments[1:])
    elif is_hook and arguments[:1] == ["statusline"]:
        from agenttop.control.statusline import line

        line.main(arguments[1:])
    else:
        from agenttop.cli.group import agenttop

        agenttop(prog_name="agenttop")


if __name__ == "__main__":
    main()
