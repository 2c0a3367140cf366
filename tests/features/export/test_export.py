import pytest
from helpers import troubled_run
from markdown_it import MarkdownIt

SECRETS = (
    "secret-title",
    "secret-prompt",
    "secret-command",
    "secret-output",
    "secret-result",
    "secret-hook",
    "secret-stray",
)


@pytest.fixture
def run(stage):
    return troubled_run(stage, output="secret-output")


@pytest.mark.parametrize("form", ["markdown", "otlp"])
def test_text_is_left_out_unless_it_is_asked_for(run, form):
    bare, full = (run.run("export", "--format", form, *more).stdout for more in ((), ("--content",)))
    assert ("secret" in bare, str(run.home) in bare, "API Error: 529" in bare) == (False, False, True)
    assert [secret for secret in SECRETS if secret not in full] == []


def test_the_report_has_the_tree_costs_and_findings(run):
    report = run.run("export", "--format", "markdown").stdout
    assert all(part in report for part in ("├ ✗ Crash", "## Cost by depth", "| `lead` | 1 |", "**looping**"))


def test_users_text_stays_text_in_the_report(stage):
    text = "``` `x` | <img src=x> [a](http://b) **c** @d\n# e\n````\n\x1b[2J"
    stage.main.spawn(text, text, text).use(text, text, command=text).fail(text)
    stage.script.play()
    report = stage.run("export", "--format", "markdown", "--content").stdout
    html = MarkdownIt("commonmark").enable("table").render(report)
    assert not any(tag in html for tag in ("<img", "<a ", "<strong>c", "<h1>e", "\x1b"))
    assert html.count("<td") == 4 * 5 + 4 * 3 + 3 * 4


def test_output_goes_to_a_file_but_never_under_the_config_folder(run):
    good, bad = run.home / "report.md", run.config / "report.md"
    assert run.run("export", "--format", "markdown", "--output", str(good)).stdout == ""
    assert good.read_text(encoding="utf-8").startswith("# Claude Code run")
    assert (run.run("export", "--format", "markdown", "--output", str(bad)).exit_code, bad.exists()) == (1, False)
