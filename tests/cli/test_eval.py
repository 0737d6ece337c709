import pytest

from benchmarks import accuracy
from tests.cli.bots import edited, write_bot

MESSAGES = 'text,flow\n"refund, please",refund\nwhen do you open,hours\nI like cheese,none\n'
ALL_RIGHT = ["2 messages for a flow:", "2 100.0%  start the right flow", "1 100.0%  start no flow"]


@pytest.mark.parametrize(
    "table",
    [
        MESSAGES,
        "\ufeff" + MESSAGES.replace("\n", "\r\n").replace("none", ""),
        "Last week;;\n\nId;Intent;Message\n1; REFUND ;refund, please\n;;\n2;hours;when do you open\n3;;I like cheese",
        'text\tflow\n"refund,\nplease"\tRefund\nwhen do you open\thours\nI like cheese\t\n',
    ],
)
def test_a_table_is_read_however_it_was_saved(segue, table):
    status, output = segue("eval", "m.csv", files={"m.csv": table})
    assert (status, [line for line in ALL_RIGHT if line not in output]) == (0, [])
    assert "Confused" not in output


def test_mistakes_are_named_with_their_messages(segue):
    rows = "I want a refund,hours\nrefund please,none\nI like cheese,refund\ntalk to a person about a refund,none\n"
    _, output = segue("eval", "m.csv", files={"m.csv": f"text,flow\n{rows}"})
    report = " ".join(output.split())
    assert "0 0.0% start the right flow 1 50.0% start a wrong flow" in report
    assert "1 meant hours, started refund I want a refund 1 meant no flow, started refund refund please" in report
    assert report.endswith("Flows that were not found: 1 refund I like cheese")


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        (MESSAGES.replace("hours", "hour"), "m.csv:3: error: unknown flow `hour`. Did you mean `hours`?"),
        (MESSAGES.replace('"', ""), "m.csv:2: error: this row does not have the columns of the header"),
        (MESSAGES.replace(",none", ""), "m.csv:4: error: this row does not have the columns of the header"),
        ('flow,text\nrefund,"refund\nhours,open\n', "m.csv:2: error: invalid CSV"),
        (MESSAGES.removeprefix("text,flow\n"), "m.csv:1: error: there is no header"),
        ((MESSAGES + "退款,refund").encode("gbk"), "m.csv:5: error: this is not UTF-8 text"),
        ("text,flow\n", "m.csv has no messages"),
        (None, "m.csv:1: error: cannot be read"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(segue, table, problem):
    status, output = segue("eval", "m.csv", files={"m.csv": table})
    assert (status, problem in output) == (1, True), output


def test_an_example_is_tried_on_a_bot_that_does_not_have_it(segue):
    examples = 'I want a refund, refund please, the zip broke, "refund {order_number}"'
    _, output = segue("eval", files=edited("I want a refund", examples))
    assert "4 left-out examples for a flow:" in output
    assert "1 refund the zip broke" in " ".join(output.split())


def test_a_guarded_flow_is_found_and_is_not_confused_with_its_twin(segue):
    flows = """
    flows:
      member: {if: customer.id, examples: [show my points, list my points], steps: [{type: end}]}
      guest: {if: not customer.id, examples: [list my points, show my points], steps: [{type: end}]}
    """
    files = {"flow_config/twins.yml": flows, "m.csv": "text,flow\nshow my points,member\nshow my points,guest\n"}
    assert "2 100.0%  start the right flow" in segue("eval", "m.csv", files=files)[1]
    assert "meant member, " not in segue("eval")[1]


def test_the_accuracy_benchmark_scores_flows_and_articles(tmp_path, capsys, monkeypatch):
    files = {
        "train.csv": "text,label\nI want a refund,refund\nwhen are you open,opening_hours\n",
        "test.csv": "text,label\nrefund please,refund\nI want a refund,opening_hours\n",
        "off.csv": "text,label\nI like cheese,\n",
        "questions.csv": "text,label\nwashing wool,wool.md\n",
        "knowledge/wool.md": "Wash wool by hand.",
    }
    monkeypatch.chdir(write_bot(tmp_path, files))
    accuracy.main(["flows", "train.csv", "test.csv", "off.csv"])
    accuracy.main(["articles", ".", "questions.csv", "off.csv"])
    output = capsys.readouterr().out
    assert output.count("right 0.500, wrong 0.500, asked 0.000, off topic refused 1.000") == 2
    assert output.count("first 1.000, among three 1.000") == 2
