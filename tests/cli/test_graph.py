import json
import re

from tests.cli.bots import SPEAKS_FIRST, edited


def test_steps_branches_and_links_are_drawn(segue):
    status, out = segue("graph", files=edited("{id: stop, type: end}", "{id: stop, type: link, flow: refund}"))
    lines = [line.strip() for line in out.splitlines()]
    assert (status, lines[:2], lines[-1]) == (0, ["flowchart TD", 'subgraph f0["Refund (refund)"]'], "f1s2 -.-> f0")
    assert {'f0s1[/"ask<br>Which order?"/]', 'f0s3 -->|"slots.sure"| f0s4', 'f0s3 -->|"else"| f0s6'} <= set(lines)


def test_the_short_form_is_drawn_with_its_guard_calls_and_sets(segue):
    _, out = segue("graph", "points", "introduce", files=SPEAKS_FIRST)
    assert {
        'f0if{{"if customer.level and customer.level #62; 1"}} --> f0s0',
        'f0s0[["call introduce"]]',
        'f0s1("points = #123;#123; customer.level #42; 100 #125;#125;")',
        "f0s0 --> f0s1",
        "f0s1 --> f0s2",
        "f0s0 <-.-> f1",
    } <= {line.strip() for line in out.splitlines()}


def test_branches_with_no_else_lead_to_the_step_below_or_to_the_end(segue):
    ask = "{type: collect, slot_name: sure, response: {text: Again}, next: [{if: slots.sure, then: sure}]}"
    _, out = segue("graph", "twice", files={"flow_config/a.yml": f"flows: {{twice: {{steps: [{ask}, {ask}]}}}}"})
    assert {'f0s0 -->|"else"| f0s1', 'f0s1 -->|"else"| f0s1end(["end"])'} <= {line.strip() for line in out.splitlines()}


def test_flows_can_be_chosen(segue):
    assert segue("graph", "hours")[1].count("subgraph") == 1
    assert segue("graph", "huors") == (1, "segue: unknown flow `huors`. Did you mean `hours`?\n")


def test_no_text_can_become_mermaid_syntax(segue):
    text = 'end"]|\n%%{x}%% <b> `a` #1; $$ direction LR'
    _, out = segue("graph", "refund", files=edited("name: Refund", f"name: {json.dumps(text)}"))
    label = re.fullmatch(r'  subgraph f0\["((?:[\w ()]|#\d+;)*)"\]', out.splitlines()[1])[1]
    assert "direction LR" not in label
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == text.replace("\n", " ") + " (refund)"
