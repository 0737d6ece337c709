"""The names, files and messages that `segue serve` shares with the emulator's process."""

import os
from pathlib import Path

from pydantic import Field

from segue.aws.secrets import Integrations
from segue.contracts.base import Json, Model

STACK_NAME = "segue"
DEFAULT_DATA = Path(".segue")
# In the data folder.
READY_FILE = "running.json"
KEYS_FILE = "keys.json"
JOURNAL_FILE = "conversations.sqlite3"
LOG_FILE = "functions.log"
# The emulator takes an API's id from a tag, so the local gateway can know both before they exist.
HTTP_API_ID = "seguehttp"
SOCKET_API_ID = "seguelive"
SOCKET_STAGE = "live"

# These workers start before the stack is ready. Starting one later takes about a second, which would delay a reply.
WARM_WORKERS = {"ReplyFunction": 10, "IngestFunction": 3, "ApiFunction": 3, "SocketFunction": 1, "ConsoleFunction": 2}

# The only variables that functions get from the shell. They get no credentials, proxy or emulator option.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "PYTHONPATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "LD_LIBRARY_PATH")
_NO_ACCOUNT = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
}
_BASE64_SECRET = r"(whsec_)?([A-Za-z0-9+/]{4})+([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"


class LocalSecrets(Integrations):
    """A --secrets file: the values of the stack's secrets. Keys that it leaves out are generated."""

    api_key: str | None = Field(default=None, pattern=r"^[!-~]+( [!-~]+)?$")
    channels: dict[str, Json] = Field(default_factory=dict)
    signing_secret: str | None = Field(default=None, pattern=f"^{_BASE64_SECRET}( {_BASE64_SECRET})?$")


class Launch(Model):
    """Sent to the emulator's process as one line on its standard input."""

    # The folder that holds template.yaml.
    root: Path
    data: Path
    scratch: Path
    parameters: dict[str, str]
    secrets: LocalSecrets
    # Listening sockets: the one that users call, and the emulator's own.
    public_fd: int
    aws_fd: int


class Ready(Model):
    url: str
    api_key: str
    signing_secret: str
    # For an AWS client with the access key `test`, to look at the tables and queues.
    aws_endpoint: str


def sealed_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | _NO_ACCOUNT


def isolate() -> None:
    """Removes the shell's AWS profile and credentials from this process."""
    sealed = sealed_environment()
    os.environ.clear()
    os.environ.update(sealed)


def write_private(path: Path, text: str) -> None:
    """Writes a file that only its owner can read. It is replaced in one step, so no reader sees half of it."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
