"""Starts the reply state machine."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from segue.contracts.base import digest
from segue.contracts.clock import random_id

if TYPE_CHECKING:
    from mypy_boto3_stepfunctions import SFNClient


@dataclass
class StepFunctions:
    client: "SFNClient"
    machine_arn: str

    def start(self, sender_id: str, generation: int) -> None:
        self.client.start_execution(
            stateMachineArn=self.machine_arn,
            name=f"{digest(sender_id)}-{generation}-{random_id()}",
            input=json.dumps({"sender_id": sender_id, "generation": generation}),
        )
