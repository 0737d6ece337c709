import os
import uuid

import pytest

from tests.support.peer import Peer
from tests.support.serving import serve

# Whatever the shell holds, no test can reach an AWS account or a metadata address.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
)
# As in the product. Some tests import numpy before Segue can set this.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def peer():
    with Peer() as running:
        yield running


@pytest.fixture(scope="session")
def stack(peer, tmp_path_factory):
    """`segue serve`, with the peer as its agent, channel, history and status services, and as an allowed origin."""
    options = peer.options("agent", "channel", "history", "status")
    with serve(tmp_path_factory.mktemp("stack"), *options, "--allowed-origins", peer.origin) as running:
        yield running


@pytest.fixture
def user():
    return f"user-{uuid.uuid4().hex[:12]}"
