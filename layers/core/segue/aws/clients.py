"""AWS clients, made once for each worker."""

from functools import cache
from typing import Any

import boto3
from botocore.config import Config

# boto3's own time-outs are 60 s, twice what an API call may take in all.
_CONFIG = Config(
    connect_timeout=2,
    read_timeout=5,
    retries={"mode": "standard", "total_max_attempts": 3},
    parameter_validation=False,
    tcp_keepalive=True,
    # Without this, botocore builds a user agent twice for each call, which takes a fifth of the call's CPU.
    user_agent="segue",
)
# A frame that is lost is read from the log instead, so a push is not retried.
_PUSH_CONFIG = _CONFIG.merge(Config(connect_timeout=1, read_timeout=1, retries={"total_max_attempts": 1}))


@cache
def client(service: Any, endpoint_url: str | None = None) -> Any:
    config = _PUSH_CONFIG if service == "apigatewaymanagementapi" else _CONFIG
    return boto3.client(service, endpoint_url=endpoint_url, config=config)


@cache
def bedrock_client(read_seconds: float) -> Any:
    """It makes one try, because each try is paid for. It checks parameters, because the bot's author writes some."""
    config = Config(read_timeout=read_seconds, retries={"total_max_attempts": 1}, parameter_validation=True)
    return boto3.client("bedrock-runtime", config=_CONFIG.merge(config))
