"""Sessions with no subagent, a few or many."""

LONG_TASK = "Find why the nightly import stalled"


def work_alone(stage):
    """The paths are relative, since the length of the scratch folder would change the token counts."""
    stage.main.use("Read", "total = 0\n" * 900, file_path="basket.py")
    stage.main.use("Grep", "basket.py:1", pattern="discount")
    stage.main.use("Bash", "1 failed", seconds=4, error=True, command="pytest -q")
    stage.main.say("The discount is taken off twice.")


def delegate(stage, count):
    for number in range(count):
        task = f"Check shelf {number}" if number else LONG_TASK
        child = stage.main.spawn("general-purpose", task, f"Look into part {number}.")
        child.use("Read", file_path=f"part{number}.py")
        if number % 3 != 1:
            child.answer("Nothing is amiss.")
            stage.main.collect(child)
