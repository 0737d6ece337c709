"""Checks API keys, and makes and checks the short-lived tokens that browsers hold. Tokens are signed, not stored."""

import hashlib
import hmac
from collections.abc import Callable
from dataclasses import dataclass

from itsdangerous import BadData, URLSafeSerializer

from segue.contracts.api import Caller, Role
from segue.contracts.clock import Clock
from segue.contracts.errors import Unauthorized

TOKEN_LIFE_MS = 3_600_000


@dataclass
class Tokens:
    api_keys: Callable[[], list[str]]
    clock: Clock

    def issue(self, role: Role, name: str) -> tuple[str, int]:
        caller = Caller(role, name, self.clock.now() + TOKEN_LIFE_MS)
        return _serializer(self.api_keys()).dumps(caller), caller.expires_at

    def identify(self, credential: str) -> Caller:
        keys = self.api_keys() if credential and credential.isascii() else []
        if any(hmac.compare_digest(credential.encode(), key.encode()) for key in keys):
            return Caller("key")
        try:
            caller = Caller(*_serializer(keys).loads(credential))
        except BadData:
            raise Unauthorized("Authorization: send `Bearer` and the API key or a token") from None
        if caller.expires_at <= self.clock.now():
            raise Unauthorized("Authorization: the token has expired; ask for a new one")
        return caller


def _serializer(keys: list[str]) -> URLSafeSerializer:
    return URLSafeSerializer(keys, salt="segue.token", signer_kwargs={"digest_method": hashlib.sha256})
