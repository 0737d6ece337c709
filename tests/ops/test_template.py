"""What AWS would refuse, or a security review would, and the emulator lets through."""

import copy
import json
import re

import pytest
from cfnlint.api import lint

from segue_cli.project import ROOT
from tests.ops.template import expanded, of_type, written

REGION = ["us-east-1"]
DEFINITION = (ROOT / "statemachine/reply.asl.json").read_text()


def complaints(template):
    return [f"{match.rule.id} {match.message}" for match in lint(json.dumps(template), regions=REGION)]


def machine(text):
    """cfn-lint checks a definition only where it is inline, in a plain state machine."""
    arn = "arn:aws:lambda:us-east-1:000000000000:function:reply"
    definition = json.loads(text.replace("${Partition}", "aws").replace("${ReplyFunction}", arn))
    properties = {"Definition": definition, "RoleArn": {"Fn::ImportValue": "role"}, "StateMachineType": "EXPRESS"}
    return {"Resources": {"Machine": {"Type": "AWS::StepFunctions::StateMachine", "Properties": properties}}}


def listed(value):
    return value if isinstance(value, list) else [value]


def allowed():
    """Each (holder, action, resource) that the template's own policies allow."""
    documents = [
        (name, policy["PolicyDocument"])
        for kind in ("AWS::IAM::Role", "AWS::IAM::ManagedPolicy")
        for name, holder in of_type(expanded(), kind).items()
        for policy in ([holder] if "PolicyDocument" in holder else holder.get("Policies", []))
    ]
    return [
        (name, action, resource)
        for name, document in documents
        for statement in document["Statement"]
        if statement["Effect"] == "Allow"
        for action in listed(statement["Action"])
        for resource in listed(statement["Resource"])
    ]


def test_what_sam_expands_the_template_to_is_valid():
    assert complaints(expanded()) == []


def test_a_circular_dependency_would_be_found():
    template = copy.deepcopy(expanded())
    variables = template["Resources"]["ReplyFunction"]["Properties"]["Environment"]["Variables"]
    variables["STATE_MACHINE"] = {"Ref": "ReplyMachine"}
    assert any(complaint.startswith("E3004") for complaint in complaints(template))


def test_the_state_machine_is_valid():
    assert complaints(machine(DEFINITION)) == []


def test_every_transition_leads_to_a_state_and_every_state_is_led_to():
    """cfn-lint follows only StartAt."""
    targets = re.findall(r'"(?:StartAt|Next|Default)": "(.*)"', DEFINITION)
    assert set(targets) == set(json.loads(DEFINITION)["States"])


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('"StartAt": "Respond"', '"StartAt": "Answer"'),
        ('"TimestampPath"', '"TimePath"'),
        ('"MaxAttempts": 2', '"MaxAttempts": -2'),
    ],
)
def test_a_broken_state_machine_would_be_found(right, wrong):
    assert any(complaint.startswith("E3601") for complaint in complaints(machine(DEFINITION.replace(right, wrong))))


def test_roles_name_their_actions_and_resources():
    assert not [action for _, action, _ in allowed() if "*" in action]
    anywhere = {(name, action) for name, action, resource in allowed() if resource == "*"}
    log_delivery = {(name, action) for name, action in anywhere if action.startswith("logs:")}
    assert {name for name, _ in log_delivery} == {"ReplyMachineRole"}
    assert anywhere - log_delivery == {("RelayFunctionRole", "dynamodb:ListStreams")}


def test_sam_adds_no_managed_policy_but_logging_and_fenced_networking():
    for name, role in of_type(expanded(), "AWS::IAM::Role").items():
        arns = role["ManagedPolicyArns"]
        added = {arn.rpartition("/")[2] for arn in arns if isinstance(arn, str)} - {"AWSLambdaBasicExecutionRole"}
        assert added == ({"AWSLambdaVPCAccessExecutionRole"} if {"Ref": "VpcPolicy"} in arns else set()), name


def test_no_role_may_delete_or_update_a_commit():
    on_log = {action for _, action, resource in allowed() if resource == {"Fn::GetAtt": ["LogTable", "Arn"]}}
    # The batch write blanks erased items.
    assert on_log == {"dynamodb:Query", "dynamodb:PutItem", "dynamodb:BatchWriteItem"}


def test_data_is_encrypted_and_conversations_outlive_the_stack():
    template = written()
    assert all(each["SSESpecification"]["SSEEnabled"] for each in of_type(template, "AWS::DynamoDB::Table").values())
    assert all(each["SqsManagedSseEnabled"] for each in of_type(template, "AWS::SQS::Queue").values())
    log = template["Resources"]["LogTable"]
    assert (log["DeletionPolicy"], log["UpdateReplacePolicy"]) == ("RetainExceptOnCreate", "Retain")
    assert log["Properties"]["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]


def test_logs_expire_and_take_no_payloads():
    template = expanded()
    groups = of_type(template, "AWS::Logs::LogGroup")
    assert all(group["RetentionInDays"] for group in groups.values())
    for function in of_type(template, "AWS::Lambda::Function").values():
        assert function["LoggingConfig"]["LogGroup"]["Ref"] in groups
    assert template["Resources"]["ReplyMachine"]["Properties"]["LoggingConfiguration"]["IncludeExecutionData"] is False
    access = written()["Resources"]["HttpApi"]["Properties"]["AccessLogSettings"]["Format"]
    assert "\n" not in access
    assert not [value for value in json.loads(access).values() if re.search("path|identity|authorizer", value)]


def test_both_apis_are_throttled():
    stages = of_type(expanded(), "AWS::ApiGatewayV2::Stage").values()
    assert [stage["DefaultRouteSettings"]["ThrottlingRateLimit"] > 0 for stage in stages] == [True, True]


def test_allowed_origins_reach_the_api_as_a_list():
    """CloudFormation hands SAM a list parameter as a list, and SAM writes it into the API's definition."""
    origins = ("https://shop.example", "http://localhost:3000")
    body = expanded(AllowedOrigins=origins)["Resources"]["HttpApi"]["Properties"]["Body"]
    _, cors, _ = body["x-amazon-apigateway-cors"]["Fn::If"]
    assert cors["allowOrigins"] == list(origins)


def test_a_queue_hides_a_message_for_six_of_its_functions_timeouts():
    resources = {name: each.get("Properties") for name, each in expanded()["Resources"].items()}
    for mapping in (resources["ReporterReports"], resources["RecoverChecks"], resources["MessengersPulls"]):
        queue = resources[mapping["EventSourceArn"]["Fn::GetAtt"][0]]
        timeout = resources[mapping["FunctionName"]["Ref"]]["Timeout"]
        assert queue["VisibilityTimeout"] >= 6 * timeout + mapping.get("MaximumBatchingWindowInSeconds", 0)


def test_every_alarm_notifies_and_has_a_runbook_entry():
    alarms = of_type(written(), "AWS::CloudWatch::Alarm")
    assert all(alarm["AlarmActions"] == [{"Ref": "AlarmTopic"}] for alarm in alarms.values())
    assert set(re.findall(r"(?m)^## (\w+Alarm)$", (ROOT / "docs/runbook.md").read_text())) == set(alarms)


def test_every_dead_letter_queue_has_an_alarm():
    template = written()
    watched = json.dumps([alarm["Dimensions"] for alarm in of_type(template, "AWS::CloudWatch::Alarm").values()])
    queues = [name for name in of_type(template, "AWS::SQS::Queue") if name.endswith("DeadLetters")]
    assert len(queues) == 3
    assert all(name in watched for name in queues)
