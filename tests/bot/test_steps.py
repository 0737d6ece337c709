import pytest
import yaml

from segue.bot.grammar import Flow
from segue.bot.steps import BadCall, Route, in_order


def flow(steps):
    return Flow.model_validate({"steps": yaml.safe_load(steps)})


def routes(steps):
    return {step.id: [branch.then for branch in step.branches] for step in in_order(flow(steps))}


def test_steps_run_in_order_and_are_named_for_what_they_do():
    assert routes("""
    - {type: collect, slot_name: size, response: {text: Size}}
    - {type: action, action: pay}
    - {type: action, action: pay}
    - {id: pay, type: set, slots: {}}
    """) == {"size": ["pay_2"], "pay_2": ["pay_3"], "pay_3": ["pay"], "pay": []}


def test_branches_with_no_else_go_on_below_and_end_needs_no_step():
    assert routes("""
    - {type: action, action: a, next: [{if: slots.x, then: end}]}
    - {type: action, action: end, next: []}
    - {type: action, action: c}
    """) == {"a": ["end", "end_2"], "end_2": [], "c": [], "end": []}


def test_in_a_flow_written_in_full_a_step_with_no_next_does_not_run_into_another_branch():
    assert routes("""
    - {id: start, type: start, next: [{if: slots.x, then: keep}, {else: pay}]}
    - {id: keep, type: action, action: keep}
    - {id: pay, type: action, action: pay}
    - {id: mail, type: action, action: mail}
    """) == {"start": ["keep", "pay"], "keep": [], "pay": ["mail"], "mail": []}


def test_a_flow_written_in_full_does_not_run_on_into_its_start():
    assert routes("[{id: pay, type: action, action: pay}, {id: go, type: start, next: pay}]") == {
        "pay": [],
        "go": ["pay"],
    }


@pytest.mark.parametrize(
    ("calls", "reason"),
    [
        ({"a": "b", "b": "a"}, "loop: b -> a -> b"),
        ({"a": "z"}, "no flow `z`"),
        (dict(zip("abcdefghijklmno", [2 * each for each in "bcdefghijklmno"] + [""], strict=True)), "5000 steps"),
    ],
)
def test_calls_that_cannot_be_followed_are_refused(calls, reason):
    flows = {name: flow(str([{"type": "call", "flow": each} for each in called])) for name, called in calls.items()}
    with pytest.raises(BadCall, match=reason):
        Route(flows["a"], flows)
