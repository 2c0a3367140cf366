import json
import subprocess
import sys

from agenttop.control.state.limits import five_hour_use, history, keep, uses_in

NOW = 1_800_000_000


def hear(state, percent, at, dollars=None):
    given = {"five_hour": {"used_percentage": percent, "resets_at": NOW + 3600}}
    keep(str(state), "config", uses_in(given, at), at, "a.jsonl", dollars)


def test_each_change_is_kept_once_and_the_last_is_current_until_the_reset(tmp_path):
    assert five_hour_use(str(tmp_path), "config", NOW) is None
    for second, percent in enumerate([40, 40, 41, 45]):
        hear(tmp_path, percent, NOW + second, dollars=second)
    assert [(each.percent, each.dollars) for each in history(str(tmp_path), "config")] == [(40, 0), (41, 2), (45, 3)]
    use = five_hour_use(str(tmp_path), "config", NOW + 10)
    assert (use.percent, use.resets_at) == (45, NOW + 3600)
    assert five_hour_use(str(tmp_path), "config", NOW + 3600) is None


def test_the_history_stays_small_and_survives_damage(tmp_path):
    hear(tmp_path, 1, NOW, dollars="much")
    (path,) = tmp_path.glob("limits/*.history")
    path.write_bytes(path.read_bytes() * 5000 + b'["5h", 4\n\xff\n7\n')
    hear(tmp_path, 2, NOW + 1)
    assert path.stat().st_size < 200_000
    assert [(each.percent, each.dollars) for each in history(str(tmp_path), "config")[-2:]] == [(1, None), (2, None)]


def test_the_plugin_and_the_status_line_bring_one_reading_between_them(stage):
    stage.script.play()
    for command, percent in (("relay", 7), ("statusline", 7.000000000000001)):
        event = {
            "hook_event_name": "measure",
            "transcript_path": str(stage.script.transcript),
            "rate_limits": {"five_hour": {"used_percentage": percent, "resets_at": 9_000_000_000}},
            "cost": {"total_cost_usd": 1.5},
        }
        subprocess.run([sys.executable, "-m", "agenttop", command], input=json.dumps(event), text=True, check=True)
        readings = history(stage.world().state, str(stage.config))
        assert [(each.percent, each.dollars) for each in readings] == [(7, 1.5)]
