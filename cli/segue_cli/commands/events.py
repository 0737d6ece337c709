"""`segue events`: writes the sample events, and makes the tables, queues and secrets that they need on an emulator."""

import argparse
import json
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError

from segue_cli.distribution import read_files
from segue_cli.errors import CommandError
from segue_cli.local.deploy import read_template
from segue_cli.local.layout import isolate
from segue_cli.project import ROOT, TEMPLATE, find_project
from segue_cli.scaffold import write_files
from segue_cli.stack import Stack

# The sample events carry this key, and a token made with it.
API_KEY = "sample-key"
# You invoke the reply function yourself, so an execution has nothing to do.
SAMPLE_CHANNELS = json.dumps({"whatsapp": {"token": "sample", "app_secret": "sample", "verify_token": "sample"}})
EMPTY_MACHINE = {"StartAt": "Done", "States": {"Done": {"Type": "Succeed"}}}
TRUST_STATEMENT = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "states.amazonaws.com"}}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--emulator", metavar="URL", help="the emulator to prepare, such as http://127.0.0.1:4566")


def run(args: argparse.Namespace) -> int:
    project = find_project() or Path.cwd()
    if not (project / TEMPLATE).exists():
        raise CommandError(f"there is no {TEMPLATE} here; run this in a project")
    samples = read_files(ROOT, "events")
    write_files(project, {name: content for name, content in samples.items() if not (project / name).exists()})
    print(f"The sample events are in {project / 'events'}.")
    if args.emulator:
        isolate()
        try:
            _prepare(Stack.local(args.emulator), project)
        except (BotoCoreError, ClientError, ValueError) as error:
            raise CommandError(f"cannot prepare the emulator: {error}") from None
        print("The emulator is ready for `sam local invoke`.")
    return 0


def _prepare(stack: Stack, project: Path) -> None:
    names = json.loads((project / "events/env.json").read_bytes())["Parameters"]
    resources = read_template(project)["Resources"]
    dynamodb, sqs, secrets = map(stack.client, ("dynamodb", "sqs", "secretsmanager"))
    if names["LOG_TABLE"] in dynamodb.list_tables()["TableNames"]:
        raise CommandError("the emulator is prepared already; restart it to begin again")
    for variable, resource in (("LOG_TABLE", "LogTable"), ("DIRECTORY_TABLE", "DirectoryTable")):
        properties = resources[resource]["Properties"]
        schema = {name: value for name, value in properties.items() if not name.endswith("Specification")}
        dynamodb.create_table(TableName=names[variable], **schema)
    for variable in ("REPORT_QUEUE", "REPORT_DEAD_LETTER_QUEUE", "CHECK_QUEUE", "PULL_QUEUE"):
        name = names[variable].rpartition("/")[2]
        sqs.create_queue(QueueName=name, Attributes={"FifoQueue": "true"} if name.endswith(".fifo") else {})
    for name, value in {
        "API_KEY": API_KEY,
        "SIGNING": "c2FtcGxl",
        "INTEGRATIONS": "{}",
        "CHANNELS": SAMPLE_CHANNELS,
    }.items():
        secrets.create_secret(Name=names[f"{name}_SECRET"], SecretString=value)
    trust = json.dumps({"Version": "2012-10-17", "Statement": [TRUST_STATEMENT]})
    role = stack.client("iam").create_role(RoleName="sample", AssumeRolePolicyDocument=trust)["Role"]
    stack.client("stepfunctions").create_state_machine(
        name=names["STATE_MACHINE"].rpartition(":")[2],
        definition=json.dumps(EMPTY_MACHINE),
        roleArn=role["Arn"],
        type="EXPRESS",
    )
