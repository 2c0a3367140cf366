"""A trace keeps to the order of time, and lists first the chains that matter most."""

PHRASE = "the shelf holds 4711 jars"


def chains(stage):
    stage.script.play()
    return stage.json("trace", PHRASE)["chains"]


def reader(parent, name):
    return parent.spawn("worker", name, "Look.").use("Read", PHRASE, file_path=f"{name}.txt")


def test_a_message_that_was_sent_later_is_no_source(stage):
    worker = stage.main.spawn("worker", "Count", "Count them.", background=True)
    worker.answer("I am ready.").wait(5).hear(f"Note that {PHRASE}.")
    worker.answer(f"So {PHRASE}.")
    stage.main.wait(60).use("SendMessage", to=worker.id, message=f"I think {PHRASE}.")
    (chain,) = [chain for chain in chains(stage) if worker.id in chain["agents"]]
    assert (chain["origin"]["source"], chain["agents"]) == ("user", [worker.id])


def test_a_report_is_quoted_as_it_was_when_it_arrived(stage):
    worker = reader(stage.main, "stock").answer(f"At first {PHRASE}.")
    stage.main.collect(worker).answer(f"So {PHRASE}.")
    worker.wait(60).hear("Look again.")
    worker.answer(f"Even now {PHRASE}.")
    (chain,) = chains(stage)
    assert [hop["words"] for hop in chain["hops"]] == [f"At first {PHRASE}.", f"So {PHRASE}."]


def test_chains_are_ranked_by_how_high_they_reach_and_then_by_their_start(stage):
    lead = stage.main.spawn("lead", "Lead", "Delegate.", background=True)
    deep = reader(lead, "deep").say(f"I see that {PHRASE}.").use("Bash", command="true").answer("Nothing new.")
    lead.collect(deep).answer("Nothing new.")
    late = stage.main.wait(20).spawn("worker", "late", "Look.", background=True)
    early = stage.main.spawn("worker", "early", "Look.", background=True)
    for worker, seconds in ((late, 20), (early, 5)):
        worker.use("Read", PHRASE, seconds, file_path="stock.txt").say(f"I see that {PHRASE}.")
        worker.use("Bash", command="true").answer("Nothing new.")
    assert [chain["agents"] for chain in chains(stage)] == [[early.id], [late.id], [deep.id]]
