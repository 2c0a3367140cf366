"""The `agenttop` command."""


def main() -> None:
    from agenttop.cli.group import agenttop

    agenttop(prog_name="agenttop")


if __name__ == "__main__":
    main()
