"""The commands do the usual thing with few arguments."""

from helpers import DAY, START


def test_diff_compares_the_last_two_sessions_that_made_a_request(stage):
    stage.main.answer("First.")
    stage.script.play()
    alone = stage.run("diff")
    assert (alone.exit_code, "needs two sessions" in alone.stderr) == (1, True)
    ids = []
    for day in (1, 2, 3):
        script, main = stage.session("Again.", START + day * DAY, seed=day)
        if day < 3:
            main.answer("Done.")
        script.play()
        ids.append(script.transcript.stem)
    result = stage.json("diff")
    assert [result["a"]["id"], result["b"]["id"]] == ids[:2]
    assert stage.run("diff", ids[0]).exit_code == 2


def test_export_is_markdown_by_default(stage):
    stage.main.answer("Done.")
    stage.script.play()
    assert stage.run("export").stdout.startswith("# ")


def test_files_tells_the_story_of_one_file(stage):
    for name in ("api/cart.py", "web/cart.py"):
        path = str(stage.project / name)
        stage.main.use("Read", "1\told\n2\t", file_path=path)
        stage.main.use("Edit", "Updated.", file_path=path, old_string="old", new_string=f"new in {name}")
    stage.script.play()
    story = stage.run("files", "api/cart.py").stdout
    assert story.index(" read ") < story.index("-old") < story.index("+new in api/cart.py")
    assert "web" not in story
    assert stage.run("files", stage.script.transcript.stem[:8], "./api/cart.py").stdout == story
    assert len(stage.json("files", "web/cart.py")["files"]) == 1
    assert "api" not in stage.run("files", "web/cart.py", "--patch").stdout
    assert "2 files end in 'cart.py'" in stage.run("files", "cart.py").stderr
    unknown = stage.run("files", "art.py")
    assert (unknown.exit_code, "no recorded read or change" in unknown.stderr) == (1, True)
