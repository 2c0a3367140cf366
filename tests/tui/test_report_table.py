"""Every entry in the table of reports leads to a class and to keys that exist."""

import pkgutil
import re

import pytest

from agenttop.tui.keys import KEYS
from agenttop.tui.reports.table import REPORTS


@pytest.mark.parametrize("name", REPORTS)
def test_an_entry_names_a_report_and_real_keys(name):
    entry = REPORTS[name]
    assert callable(pkgutil.resolve_name(entry.class_path).page)
    assert set(entry.key_ids) <= KEYS.keys()
    assert name in KEYS


def test_every_key_that_opens_a_report_has_an_entry():
    names = {name for key in KEYS.values() for name in re.findall(r"^report\('(.+)'\)", key.action)}
    assert names
    assert names <= REPORTS.keys()
