"""Gives commands access to the tables and queues of a running stack, local or on AWS."""

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from segue.aws.dynamo_log import DynamoLog
from segue.aws.handover_list import DynamoHandoverList
from segue.aws.queues import Queue, SqsQueues
from segue.conversation.jobs import SERVICES, Service
from segue_cli.errors import CommandError
from segue_cli.local.layout import DEFAULT_DATA, READY_FILE, STACK_NAME, isolate


@dataclass
class Stack:
    name: str
    session: boto3.Session
    endpoint_url: str | None = None
    _clients: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def local(cls, endpoint_url: str) -> "Stack":
        return cls(STACK_NAME, boto3.Session("test", "test", region_name="us-east-1"), endpoint_url)

    def client(self, service: Any) -> Any:
        if service not in self._clients:
            config = Config(max_pool_connections=32)
            self._clients[service] = self.session.client(service, endpoint_url=self.endpoint_url, config=config)
        return self._clients[service]

    @cached_property
    def resources(self) -> dict[str, str]:
        """Each resource's name or URL, by its name in template.yaml."""
        pages = self.client("cloudformation").get_paginator("list_stack_resources").paginate(StackName=self.name)
        rows = pages.search("StackResourceSummaries[]")
        return {row["LogicalResourceId"]: row.get("PhysicalResourceId", "") for row in rows}

    @cached_property
    def services(self) -> list[Service]:
        """The services whose URL is set in the stack's parameters."""
        [described] = self.client("cloudformation").describe_stacks(StackName=self.name)["Stacks"]
        values = {each["ParameterKey"]: each["ParameterValue"] for each in described["Parameters"]}
        return [service for service in SERVICES if values.get(f"{service.title()}Url")]

    @cached_property
    def log(self) -> DynamoLog:
        return DynamoLog(self.client("dynamodb"), self.resources["LogTable"])

    @cached_property
    def handover_list(self) -> DynamoHandoverList:
        return DynamoHandoverList(self.log.dynamodb, self.resources["DirectoryTable"])

    @cached_property
    def queues(self) -> SqsQueues:
        sqs = self.client("sqs")
        return SqsQueues(Queue(sqs, self.resources["ReportQueue"]), Queue(sqs, self.resources["CheckQueue"]))

    def waiting(self, queue: str) -> int:
        """About how many messages a queue holds, counting those being worked on."""
        names: Any = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        answer = self.client("sqs").get_queue_attributes(QueueUrl=self.resources[queue], AttributeNames=names)
        return sum(int(answer["Attributes"][name]) for name in names)


def add_stack_options(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--stack", metavar="NAME", help="a stack on AWS, reached with your usual profile and region")
    where.add_argument(
        "--data", type=Path, default=DEFAULT_DATA, metavar="DIR", help="the data folder of a running `segue serve`"
    )


@contextmanager
def stack_from(args: argparse.Namespace) -> Iterator[Stack]:
    try:
        yield _connect(args)
    except (BotoCoreError, ClientError) as error:
        raise CommandError(str(error)) from None


def _connect(args: argparse.Namespace) -> Stack:
    """Connects to AWS only if --stack is given."""
    if args.stack:
        # The AWS CLI prefers this variable, and boto3 does not read it.
        return Stack(args.stack, boto3.Session(region_name=os.environ.get("AWS_REGION") or None))
    ready = args.data / READY_FILE
    if not ready.exists():
        raise CommandError(f"no `segue serve` is running on {args.data}; give its --data, or --stack for one on AWS")
    isolate()
    return Stack.local(json.loads(ready.read_bytes())["aws_endpoint"])
