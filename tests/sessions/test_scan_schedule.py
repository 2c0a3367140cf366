import pytest

from agenttop.sessions.scan_schedule import Interval, ScanSchedule


@pytest.fixture
def scans(monkeypatch):
    monkeypatch.setattr("agenttop.sessions.scan_schedule.time.monotonic", lambda: 100.0)
    return ScanSchedule(
        routine=Interval(cpu_share=0.01, shortest=5, longest=60),
        polling=Interval(shortest=1),
        on_request=Interval(shortest=0.25),
    )


@pytest.mark.parametrize(("cpu_seconds", "wait"), [(0.001, 5), (0.2, 20), (3, 60)])
def test_routine_scans_keep_to_their_share_of_a_core_within_bounds(scans, cpu_seconds, wait):
    assert scans.is_due
    scans.record_scan(cpu_seconds, all_watched=True, missed_an_event=False)
    assert scans.due_at == pytest.approx(100 + wait)


def test_polling_goes_on_after_the_scan_that_found_a_missed_event(scans):
    scans.record_scan(0, all_watched=True, missed_an_event=True)
    scans.record_scan(0, all_watched=True, missed_an_event=False)
    assert scans.due_at == 101


def test_a_request_brings_the_next_scan_forward_but_not_to_now(scans):
    scans.record_scan(0, all_watched=True, missed_an_event=False)
    assert not scans.is_requested
    scans.request_soon()
    assert (scans.due_at, scans.is_requested, scans.is_due) == (100.25, True, False)
