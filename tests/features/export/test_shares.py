def test_a_tiny_share_is_written_as_in_the_profile(stage):
    stage.main.spawn("lead", "Lead the work", "Lead.").use("Read", "word " * 200_000, file_path="a.py").answer("Done.")
    stage.script.play()
    report = stage.run("export", "--format", "markdown").stdout
    assert "| <1% |" in report
    assert "| 0% |" not in report
    assert "<1%" in stage.run("profile", "--by", "cause").stdout
