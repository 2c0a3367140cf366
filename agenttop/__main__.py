"""The `agenttop` command."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    # As a hook, the guard has to start fast, and must never exit with 2 as click does on a wrong option.
    if arguments[:1] == ["guard"] and {"install", "uninstall", "--help", "-h"}.isdisjoint(arguments[1:2]):
        from agenttop.guard import hook

        hook.main(arguments[1:])
    else:
        from agenttop.cli.group import agenttop

        agenttop(prog_name="agenttop")


if __name__ == "__main__":
    main()
