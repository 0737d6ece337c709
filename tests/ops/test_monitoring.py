"""Holds real conversations on a stack of its own, then reads what CloudWatch would have been given."""

import io
import json
import re
import time
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest
from aws_lambda_powertools import Metrics
from websockets.sync.client import connect

from segue.aws.dynamo_log import encode
from segue.aws.monitor import CloudWatchMonitor
from segue.contracts.api import MessageRequest
from segue.contracts.clock import in_background
from segue.contracts.errors import CallFailed
from segue.contracts.settings import LanguageModelSettings, Settings
from segue.conversation.ingest import accept_message
from segue.conversation.stored_format import Item
from segue.http.chat_model import HttpChatModel
from segue.in_memory import Recorder, VirtualClock, memory_ports
from segue_cli.project import ROOT
from segue_cli.stack import Stack
from tests.support.model_server import QUESTION, ModelServer, event
from tests.support.peer import says
from tests.support.serving import eventually, serve

# Every text and secret in these conversations holds this, and no id does.
PRIVATE = "zebra"
SECRETS = {
    "api_key": f"{PRIVATE}-key",
    "signing_secret": f"whsec_{PRIVATE}Signing",
    "headers": {service: {"authorization": f"Bearer {PRIVATE}"} for service in ("agent", "channel", "history")},
}
SUMS = {
    "interrupt_count": 1,
    "segment_drop_count": 2,
    "resend_request_count": 1,
    "bot_to_human_switch_count": 1,
    "fallback_count": 3,
    "delivery_failure_count": 1,
    "stalled_reply_count": 3,
    "error_count": 1,
    "model_call_count": 4,
    "model_failure_count": 3,
}
# The metrics that AWS publishes and the template uses, by namespace and dimension.
PUBLISHED_BY_AWS = {
    ("AWS/ApiGateway", "ApiId"): {"4xx", "5xx"},
    ("AWS/Lambda", "FunctionName"): {"Errors", "Invocations", "IteratorAge", "Throttles"},
    ("AWS/SQS", "QueueName"): {"ApproximateAgeOfOldestMessage", "ApproximateNumberOfMessagesVisible"},
    ("AWS/States", "StateMachineArn"): {"ExecutionsFailed", "ExecutionsTimedOut"},
}


def go_well(served, peer):
    peer.script["agent", "paced"] = lambda _: says((PRIVATE, 200), f"{PRIVATE} two")
    card = {"type": "order", "id": PRIVATE, "title": PRIVATE}
    for _ in range(2):
        served.say("paced", PRIVATE, message_id="m", object=card, metadata={PRIVATE: PRIVATE})
        eventually(lambda: len(served.heard("paced")) == 2)

    answers = iter([says((PRIVATE, 30_000), f"{PRIVATE} two", f"{PRIVATE} three"), says(f"{PRIVATE} four")])
    peer.script["agent", "cut"] = lambda _: next(answers)
    for count in (1, 2):
        served.say("cut", PRIVATE)
        eventually(lambda count=count: len(served.heard("cut")) == count)

    token = served.ok("POST", "/v1/tokens", {"sender_id": "handed"})
    with connect(token["websocket_url"], proxy=None) as socket:
        socket.send(json.dumps({"type": PRIVATE}))
        for _ in range(2):
            served.ok("POST", "/v1/mode", {"sender_id": "handed", "mode": "HUMAN_ACTIVE", "reason": PRIVATE})
        served.ok("POST", "/v1/human-messages", {"sender_id": "handed", "text": PRIVATE, "channel": "web"})
    assert served.call("POST", "/v1/messages", {"sender_id": "bad", "text": [PRIVATE], PRIVATE: 1})[0] == 400
    assert served.call("GET", f"/v1/{PRIVATE}", key=PRIVATE)[0] == 404
    return token["token"]


def go_wrong(served, peer, aws):
    for sender, answer in (("down", 503), ("garbled", PRIVATE.encode()), ("odd", {"segments": [{"text": [PRIVATE]}]})):
        peer.script["agent", sender] = lambda _, answer=answer: answer
        served.say(sender, PRIVATE)
    peer.script["channel", "refused"] = lambda _: 500
    statuses = iter([500])
    peer.script["history", "refused"] = lambda _: next(statuses, 200)
    served.say("refused", PRIVATE, channel="sms")

    # Messages that were stored two minutes ago by a function that died before it could start their replies.
    dying = replace(memory_ports(Settings(), VirtualClock(int(time.time() - 120) * 1000), Recorder()), log=aws.log)
    for sender in ("lost-1", "lost-2", "lost-3"):
        accept_message(dying, Recorder(), MessageRequest(sender_id=sender, text=PRIVATE))
        check = json.dumps({"sender_id": sender, "generation": 1})
        aws.client("sqs").send_message(QueueUrl=aws.resources["CheckQueue"], MessageBody=check, DelaySeconds=0)

    # Its schedule would take five minutes to come round.
    aws.client("lambda").invoke(FunctionName=aws.resources["RecoverFunction"], Payload="{}")

    # The relay sees only the first put. The second is an item that no function can read.
    for body in (None, json.dumps({"at": PRIVATE})):
        aws.log.put_all([encode(Item("corrupt", 1, body, "vandal"))])
    assert served.call("GET", "/v1/events", sender_id="corrupt")[0] == 500


def use_a_model(stack_name):
    """This stack has an HTTP agent, so the model is called in an invocation here. Returns what that writes."""
    with ModelServer() as server, pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as output:
        patch.setenv("POWERTOOLS_SERVICE_NAME", stack_name)
        # Powertools keeps one set of metrics for the whole process, and other tests may have left some in it.
        Metrics().clear_metrics()
        monitor = CloudWatchMonitor()
        model = HttpChatModel(LanguageModelSettings(url=server.url, model="m"), 20, measure=monitor.measure)

        @monitor.handler
        def handler(_):
            server.streams(event(PRIVATE, "stop"))
            in_background(lambda: list(model.stream(PRIVATE, QUESTION).pieces)).result()
            server.answers({"error": {"message": PRIVATE}}, 401)
            for _ in range(3):
                with suppress(CallFailed):
                    model.complete(PRIVATE, QUESTION)

        handler({}, SimpleNamespace(aws_request_id="1"))
    return output.getvalue()


def read_log(served, more=""):
    text = more + (served.data / "functions.log").read_text().rpartition("\n")[0]
    lines = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    values, series = defaultdict(list), set()
    for record in (line for line in lines if "_aws" in line):
        for directive in record["_aws"]["CloudWatchMetrics"]:
            [[dimension]] = directive["Dimensions"]
            for name in (metric["Name"] for metric in directive["Metrics"]):
                values[name] += record[name]
                series.add((directive["Namespace"], name, dimension, record[dimension]))
    return SimpleNamespace(text=text, lines=[each for each in lines if "level" in each], values=values, series=series)


def all_in(log):
    counted = all(sum(log.values[name]) >= total for name, total in SUMS.items()) and log.values["longest_wait_ms"]
    return (
        counted and len(log.values["time_to_first_segment_ms"]) >= 9 and 0 in log.values["history_report_success_rate"]
    )


@pytest.fixture(scope="module")
def seen(peer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitored")
    (folder / "secrets.json").write_text(json.dumps(SECRETS))
    options = peer.options("agent", "channel", "history", "status")
    with serve(folder, *options, "--secrets", folder / "secrets.json") as served:
        aws = Stack.local(served.aws_endpoint)
        token = go_well(served, peer)
        well = eventually(lambda: (log := read_log(served)).values["bot_to_human_switch_count"] and log)
        go_wrong(served, peer, aws)
        model_lines = use_a_model(aws.name)
        log = eventually(lambda: all_in(log := read_log(served, model_lines)) and log)
        cloudwatch, machines = aws.client("cloudwatch"), aws.client("stepfunctions")
        executions = machines.list_executions(stateMachineArn=aws.resources["ReplyMachine"])["executions"]
        return SimpleNamespace(
            well=well,
            log=log,
            token=token,
            resources=aws.resources,
            alarms=cloudwatch.describe_alarms()["MetricAlarms"],
            dashboard=json.loads(cloudwatch.get_dashboard(DashboardName=aws.resources["Dashboard"])["DashboardBody"]),
            histories=[machines.get_execution_history(executionArn=each["executionArn"]) for each in executions],
        )


def widgets(seen, kind):
    return [widget["properties"] for widget in seen.dashboard["widgets"] if widget["type"] == kind]


def drawn(seen):
    return {tuple(metric[:4]) for widget in widgets(seen, "metric") for metric in widget["metrics"]}


def watched(seen):
    return {
        (alarm["Namespace"], alarm["MetricName"], dimension["Name"], dimension["Value"])
        for alarm in seen.alarms
        for dimension in alarm["Dimensions"]
    }


def test_each_occurrence_counts_once_despite_repeats_and_retries(seen):
    assert {name: sum(seen.log.values[name]) for name in SUMS} == SUMS
    timed = {name: len(values) for name, values in seen.log.values.items() if name.endswith("_ms")}
    # Nine replies began: one paced, two in the cut conversation, three fallbacks and three restarted.
    assert timed == {
        "time_to_first_segment_ms": 9,
        "segment_send_latency_ms": 10,
        "pause_error_ms": 1,
        "agent_latency_ms": 11,
        "longest_wait_ms": 1,
        "model_first_text_ms": 1,
        "model_latency_ms": 1,
    }
    rates = seen.log.values["history_report_success_rate"]
    assert (set(rates), rates.count(0)) == ({0, 100}, 1)


def test_the_dashboard_draws_exactly_the_metrics_that_are_emitted(seen):
    assert {series for series in drawn(seen) if not series[0].startswith("AWS/")} == seen.log.series


def test_alarms_stay_quiet_while_all_is_well_and_then_go_off(seen):
    alarms = [alarm for alarm in seen.alarms if alarm["MetricName"].endswith("_count")]
    assert len(alarms) == 5
    assert {series for series in watched(seen) if not series[0].startswith("AWS/")} <= seen.log.series
    for alarm in alarms:
        assert (alarm["Statistic"], alarm["ComparisonOperator"]) == ("Sum", "GreaterThanOrEqualToThreshold")
        name = alarm["MetricName"]
        assert sum(seen.well.values[name]) == 0 < alarm["Threshold"] <= sum(seen.log.values[name])


def test_the_history_alarm_goes_off_on_failed_calls_and_one_success_quiets_it(seen):
    [alarm] = [alarm for alarm in seen.alarms if alarm["MetricName"] == "history_report_success_rate"]
    assert (alarm["Statistic"], alarm["ComparisonOperator"]) == ("Maximum", "LessThanThreshold")
    rates = seen.log.values[alarm["MetricName"]]
    assert min(rates) < alarm["Threshold"] <= max(rates)


def test_the_other_widgets_and_alarms_name_published_metrics_of_this_stacks_resources(seen):
    ids = {*seen.resources.values(), *(each.rpartition("/")[2] for each in seen.resources.values())}
    for namespace, name, dimension, value in drawn(seen) | watched(seen):
        if namespace.startswith("AWS/"):
            assert name in PUBLISHED_BY_AWS[namespace, dimension]
            assert value in ids


def test_the_dashboard_follows_the_body_specification(seen):
    statistic = re.compile(r"SampleCount|Average|Sum|Minimum|Maximum|p\d\d")
    for widget in seen.dashboard["widgets"]:
        assert widget.keys() == {"type", "width", "height", "properties"}
        assert widget["type"] in ("alarm", "text", "metric", "log")
        assert widget["width"] in range(1, 25)
    for graph in widgets(seen, "metric"):
        assert graph.keys() == {"title", "region", "stat", "period", "metrics"}
        assert graph["period"] % 60 == 0
        for metric in graph["metrics"]:
            [rendering] = metric[4:] or [{}]
            assert rendering.keys() <= {"label", "stat", "yAxis"}
            assert statistic.fullmatch(rendering.get("stat", graph["stat"]))
    assert all(text.keys() == {"markdown"} for text in widgets(seen, "text"))
    [status] = widgets(seen, "alarm")
    assert set(status["alarms"]) == {alarm["AlarmArn"] for alarm in seen.alarms}


def test_the_log_widget_reads_fields_that_are_logged(seen):
    [table] = widgets(seen, "log")
    assert table["query"].startswith(f"SOURCE '{seen.resources['FunctionLogs']}' |")
    troubles = [line for line in seen.log.lines if f"'{line['level']}'" in table["query"]]
    assert {line["level"] for line in troubles} == {"WARNING", "ERROR"}
    assert set(re.search(r" by (.*)", table["query"])[1].split(", ")) <= {field for line in troubles for field in line}


def test_an_interruption_can_be_followed_through_the_log(seen):
    [cut] = [line for line in seen.log.lines if "interrupted_at" in line]
    assert (cut["interrupted_at"], cut["mode"]) == ("s1", "INTERRUPTED")
    sent = [line for line in seen.log.lines if line.get("session_id") == cut["session_id"] and "segment_id" in line]
    assert [line["request_id"] == cut["request_id"] for line in sent] == [False, True]


def test_no_log_or_execution_holds_text_or_a_secret(seen):
    executions = json.dumps(seen.histories, default=str)
    # An execution needs the sender's id, and the log does not.
    assert ("garbled" in executions, "garbled" in seen.log.text) == (True, False)
    for private in (PRIVATE, seen.token):
        assert private not in seen.log.text
        assert private not in executions


def test_every_metric_is_documented(seen):
    page = (ROOT / "docs/monitoring.md").read_text()
    assert set(re.findall(r"(?m)^\| `(\w+_(?:ms|count|rate))`", page)) == {name for _, name, _, _ in seen.log.series}
