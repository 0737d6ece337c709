"""The variables that template.yaml gives each function. A function whose variables are wrong does not start."""

import os
from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, StringConstraints, ValidationError

from segue.contracts.base import Model, explain
from segue.conversation.jobs import Service

Name = Annotated[str, StringConstraints(min_length=1)]
Url = Annotated[str, StringConstraints(pattern=r"^(http|ws)s?://\S+$")]
# A stack parameter that is left empty.
OptionalUrl = Annotated[Url | None, BeforeValidator(lambda value: value or None)]


class BadEnvironment(Exception):
    pass


class Environment(Model):
    model_config = ConfigDict(extra="ignore", alias_generator=str.upper)

    log_table: Name
    directory_table: Name

    @classmethod
    def read(cls) -> Self:
        try:
            return cls.model_validate(dict(os.environ))
        except ValidationError as error:
            raise BadEnvironment(f"set this function's variables in template.yaml. {explain(error)}") from None


class Pushing(Environment):
    """A function that commits events, and so pushes them to WebSockets."""

    connections_url: Url
    # Without it, no messenger is set up.
    channels_secret: Name | None = None


class Calling(Environment):
    """A function that calls the user's services."""

    signing_secret: Name
    integrations_secret: Name


class Reporting(Environment):
    history_url: OptionalUrl = None
    status_url: OptionalUrl = None
    report_queue: Name

    @property
    def service_urls(self) -> dict[Service, str]:
        urls: dict[Service, str | None] = {"history": self.history_url, "status": self.status_url}
        return {service: url for service, url in urls.items() if url}


class Ingest(Pushing):
    agent_url: OptionalUrl = None
    api_key_secret: Name
    channel_url: OptionalUrl = None
    state_machine: Name


class Api(Pushing, Calling):
    agent_url: OptionalUrl = None
    api_key_secret: Name
    channel_url: OptionalUrl = None
    websocket_url: Url


class Messengers(Pushing):
    api_key_secret: Name
    pull_queue: Name
    state_machine: Name


class Socket(Environment):
    api_key_secret: Name


class Reply(Pushing, Calling):
    agent_url: OptionalUrl = None
    bedrock_model: str = ""
    channel_url: OptionalUrl = None


class Relay(Reporting):
    check_queue: Name


class Reporter(Reporting, Calling):
    report_dead_letter_queue: Name


class Recover(Pushing):
    agent_url: OptionalUrl = None
    check_queue: Name
    state_machine: Name
