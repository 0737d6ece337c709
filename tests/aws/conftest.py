import boto3
import pytest
from moto import mock_aws

from segue_cli.stack import Stack


@pytest.fixture(params=["moto", "ministack"])
def dynamodb(request):
    if request.param == "ministack":
        yield Stack.local(request.getfixturevalue("stack").aws_endpoint).client("dynamodb")
    else:
        with mock_aws():
            yield boto3.client("dynamodb")
