"""`segue channel`, against the messengers' stand-ins."""

import json

import pytest

from segue_cli.main import main
from tests.support.providers.base import Provider
from tests.support.providers.telegram import Telegram
from tests.support.providers.wecom import WeCom
from tests.support.providers.whatsapp import WhatsApp

URL = "https://shop.example"


@pytest.fixture
def meta():
    with WhatsApp() as provider:
        yield provider


@pytest.fixture
def channel(tmp_path, capsys):
    def run(*words, channels=None):
        if channels is not None:
            (file := tmp_path / "secrets.json").write_text(json.dumps({"channels": channels}))
            words = (*words, f"--secrets={file}")
        return main(["channel", *words]), "".join(capsys.readouterr())

    return run


class Aws(Provider):
    """CloudFormation and Secrets Manager, for a stack `shop` whose ChannelsSecret holds `text`."""

    text = None

    def answer(self, request):
        if "x-amz-target" in request.headers:
            return 200, {"SecretString": {"arn:channels": self.text}[json.loads(request.body)["SecretId"]]}
        if b"StackName=shop" not in request.body:
            return 400, b"<ErrorResponse><Error><Message>Stack does not exist</Message></Error></ErrorResponse>"
        outputs = {"ApiUrl": URL} | ({"ChannelsSecretArn": "arn:channels"} if self.text else {})
        member = "<member><OutputKey>{}</OutputKey><OutputValue>{}</OutputValue></member>"
        stack = f"<member><Outputs>{''.join(member.format(*each) for each in outputs.items())}</Outputs></member>"
        return 200, f"<R><DescribeStacksResult><Stacks>{stack}</Stacks></DescribeStacksResult></R>".encode()


@pytest.fixture
def aws(monkeypatch):
    with Aws() as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.url)
        yield running


@pytest.mark.parametrize("stand_in", [Telegram, WhatsApp, WeCom])
def test_each_messenger_is_asked_and_its_address_is_printed(channel, stand_in):
    with stand_in() as provider:
        status, said = channel(provider.name, "--url", URL, channels={provider.name: provider.secrets})
    assert (status, bool(provider.requests)) == (0, True)
    assert f"{URL}/v1/channels/{provider.name}" in said
    assert provider.secrets["token"] not in said


@pytest.mark.parametrize("url", [f"{URL}/", f"{URL}/v1/channels/whatsapp"])
def test_the_address_may_be_given_as_it_was_copied(channel, meta, url):
    channel("whatsapp", "--url", url, channels={"whatsapp": meta.secrets})
    assert meta.webhook_url == f"{URL}/v1/channels/whatsapp"


@pytest.mark.parametrize(
    ("words", "changes", "advice"),
    [
        (["whatsapp"], {}, "--secrets needs --url"),
        (["whatsapp", "--url=shop.example"], {}, "--url must be an address"),
        (["telegram", "--url", URL], {}, 'secrets.json has no "telegram"'),
        (["whatsapp", "--url", URL], {"app_secret": "hunter2 words"}, "channels.whatsapp: app_secret: "),
        (["whatsapp", "--url", URL], {"tokn": "hunter2"}, "tokn: "),
        (["whatsapp", "--url", URL], {"token": "hunter2"}, "not connected: WhatsApp error 190: the access token"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(channel, meta, words, changes, advice):
    status, said = channel(*words, channels={"whatsapp": meta.secrets | changes})
    assert (status, meta.webhook_url) == (1, None)
    assert advice in said
    assert "hunter2" not in said


def test_a_file_of_the_wrong_form_is_named(channel):
    status, said = channel("whatsapp", "--url", URL, channels={"token": "hunter2"})
    assert (status, "secrets.json: channels.token: " in said, "hunter2" in said) == (1, True, False)


@pytest.mark.parametrize(("words", "url"), [([], URL), (["--url=https://own.example"], "https://own.example")])
def test_a_stack_gives_the_secrets_and_the_address(channel, meta, aws, words, url):
    aws.text = json.dumps({"whatsapp": meta.secrets})
    assert channel("whatsapp", "--stack=shop", *words)[0] == 0
    assert meta.webhook_url == f"{url}/v1/channels/whatsapp"


@pytest.mark.parametrize(
    ("text", "stack", "advice"),
    [
        ("{}", "shop", 'ChannelsSecret has no "whatsapp"'),
        ("{}", "other", "does not exist"),
        ('{"token": "hunter2"}', "shop", 'JSON of the form {"whatsapp": {...}}'),
        ("hunter2", "shop", "Invalid JSON"),
        (None, "shop", "deploy this version"),
    ],
)
def test_a_stack_that_is_not_ready_says_what_to_do(channel, aws, text, stack, advice):
    aws.text = text
    status, said = channel("whatsapp", "--stack", stack)
    assert status == 1
    assert advice in said
    assert "hunter2" not in said
