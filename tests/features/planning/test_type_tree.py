from agenttop.features.planning.type_graph import type_graph
from agenttop.features.planning.type_rows import marks_of
from agenttop.features.planning.type_tree import type_tree
from agenttop.text.outline import flatten


def drawn(stage):
    graph = type_graph(stage.catalog(), [stage.read()])
    tree = type_tree(graph)
    nodes = tree.nodes
    rows = flatten(tree.roots, lambda key: nodes[key].children, lambda key: nodes[key].folded)
    return [" " * row.level + nodes[row.id].label + "".join(marks_of(nodes[row.id], graph)) for row in rows]


def test_cycles_and_shared_children_open_once(stage):
    stage.define("ping", tools="Agent(pong, leaf)")
    stage.define("pong", tools="Agent(ping, leaf, ghost)")
    stage.define("leaf", tools="Read")
    assert drawn(stage) == ["main", " ping", "  pong", "   ping↻", "   leaf↑", "   ghost∅", "  leaf", "built-in"]


def test_a_grandchild_that_the_root_lists_for_as_agent_opens_under_its_real_parent(stage):
    stage.define("root", tools="Agent(middle, leaf)")
    stage.define("middle", tools="Agent(leaf)")
    stage.define("leaf", tools="Read")
    assert drawn(stage) == ["main", " root", "  middle", "   leaf", "  leaf↑", "built-in"]


def test_edges_that_happened_are_added_and_marked(stage):
    stage.define("lead", tools="Agent(leaf)")
    stage.define("leaf", tools="Read")
    stage.main.spawn("Lead", "a", "a").spawn("general-purpose", "b", "b").spawn("Explore", "c", "c")
    assert drawn(stage) == ["main", " lead", "  general-purpose*!", "   Explore+", "  leaf", "built-in"]


def test_among_200_definitions_the_ones_in_use_come_first(stage):
    for number in range(200):
        stage.define(f"type-{number}", tools="Read")
    stage.define("boss", tools=f"Agent({', '.join(f'type-{number}' for number in range(100))})")
    stage.main.spawn("boss", "a", "a").spawn("type-99", "b", "b")
    stage.main.spawn("type-199", "c", "c")
    assert drawn(stage) == ["main", " boss", "  type-99", "  not used", " type-199", "project", "built-in"]


def test_a_kept_layout_follows_new_counts_edges_and_definitions(stage):
    def spawns():
        nodes = type_tree(type_graph(stage.catalog(), [stage.read()])).nodes.values()
        return {(node.edge.parent, node.edge.child): node.edge.observed.agents for node in nodes if node.edge}

    stage.define("lead", tools="Agent(Plan)")
    lead = stage.main.spawn("lead", "a", "a")
    assert spawns() == {("main", "lead"): 1, ("lead", "Plan"): 0}
    for number in (1, 2):
        stage.main.spawn("Plan", "b", "b")
        lead.spawn("Plan", "c", "c")
        assert spawns() == {("main", "lead"): 1, ("main", "Plan"): number, ("lead", "Plan"): number}
    stage.define("lead", tools="Agent(Plan, Explore)")
    assert spawns()["lead", "Explore"] == 0
