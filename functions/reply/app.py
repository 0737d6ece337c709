"""The state machine's Respond and Deliver steps. They are one function so that they share warm workers."""

from datetime import UTC, datetime
from typing import Literal

from segue import wiring
from segue.aws import environment
from segue.aws.monitor import CloudWatchMonitor
from segue.contracts.base import Json, Model
from segue.contracts.settings import load_settings
from segue.conversation.reply import advance

env, settings, monitor = environment.Reply.read(), load_settings(), CloudWatchMonitor()
ports, agent = wiring.ports(env, settings, monitor), wiring.agent(env, settings, monitor)


class Task(Model):
    step: Literal["respond", "deliver"]
    sender_id: str
    generation: int


@monitor.handler
def handler(event: Json) -> Json:
    task = Task.model_validate(event)
    progress = advance(ports, agent, task.sender_id, task.generation, woken=task.step == "deliver")
    monitor.ended(task.step, status=progress.status)
    wake_at = datetime.fromtimestamp(progress.wake_at // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"sender_id": task.sender_id, "generation": task.generation, "status": progress.status, "wake_at": wake_at}
