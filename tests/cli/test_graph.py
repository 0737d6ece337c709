import json
import re

from tests.cli.bots import edited


def test_steps_branches_and_links_are_drawn(segue):
    status, out = segue("graph", files=edited("{id: stop, type: end}", "{id: stop, type: link, flow: refund}"))
    lines = [line.strip() for line in out.splitlines()]
    assert (status, lines[:2], lines[-1]) == (0, ["flowchart TD", 'subgraph f0["Refund (refund)"]'], "f1s2 -.-> f0")
    assert {'f0s1[/"ask<br>Which order?"/]', 'f0s3 -->|"slots.sure"| f0s4', 'f0s3 -->|"else"| f0s6'} <= set(lines)


def test_flows_can_be_chosen(segue):
    assert segue("graph", "hours")[1].count("subgraph") == 1
    assert segue("graph", "huors") == (1, "segue: unknown flow `huors`. Did you mean `hours`?\n")


def test_no_text_can_become_mermaid_syntax(segue):
    text = 'end"]|\n%%{x}%% <b> `a` #1; $$ direction LR'
    _, out = segue("graph", "refund", files=edited("name: Refund", f"name: {json.dumps(text)}"))
    label = re.fullmatch(r'  subgraph f0\["((?:[\w ()]|#\d+;)*)"\]', out.splitlines()[1])[1]
    assert "direction LR" not in label
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == text.replace("\n", " ") + " (refund)"
