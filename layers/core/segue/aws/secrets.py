"""The stack's secrets in Secrets Manager."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal

from aws_lambda_powertools.utilities.parameters import SecretsProvider
from pydantic import Field, StringConstraints

from segue.contracts.base import Model

if TYPE_CHECKING:
    from mypy_boto3_secretsmanager import SecretsManagerClient

# How long a worker goes on using a value after it was changed.
CACHE_SECONDS = 60

Callee = Literal["agent", "channel", "history", "status", "language_model"]
HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$", to_lower=True)]
HeaderValue = Annotated[str, StringConstraints(pattern=r"^[ -~]*$")]


class Integrations(Model):
    """What the user's services and actions need to be told."""

    headers: dict[Callee, dict[HeaderName, HeaderValue]] = Field(default_factory=dict)
    actions: dict[str, str] = Field(default_factory=dict)


@dataclass
class SecretStore:
    client: Callable[[], "SecretsManagerClient"]

    def read(self, arn: str) -> str:
        return str(self._provider.get(arn, max_age=CACHE_SECONDS))

    def values(self, arn: str) -> list[str]:
        """During a rotation the API key and the signing secret each hold two values, with a space between."""
        return self.read(arn).split()

    @cached_property
    def _provider(self) -> SecretsProvider:
        return SecretsProvider(boto3_client=self.client())


@dataclass
class CallSecrets:
    """The two secrets that a call to one of the user's services needs."""

    store: SecretStore
    signing_arn: str
    integrations_arn: str

    def signing_secrets(self) -> list[str]:
        return self.store.values(self.signing_arn)

    def integrations(self) -> Integrations:
        return Integrations.model_validate_json(self.store.read(self.integrations_arn))

    def headers(self, callee: Callee) -> dict[str, str]:
        return self.integrations().headers.get(callee, {})
