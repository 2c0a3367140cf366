"""List the packages of the wheel. Everything else about the build is in pyproject.toml."""

from setuptools import find_packages, setup

# These top-level folders install inside the agenttop package. A checkout may also have a symlink to each there.
screen = ["agenttop." + name for name in find_packages(include=["themes*", "tui*", "widgets*"])]
core = find_packages(include=["agenttop*"], exclude=screen)

setup(packages=core + screen)
