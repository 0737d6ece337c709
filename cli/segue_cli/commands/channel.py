"""`segue channel`: checks a messenger's credentials, and registers or prints the address of its webhook."""

import argparse
import re
from codecs import BOM_UTF8
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from segue.channels.registry import MESSENGERS, open_messenger
from segue.contracts.base import Json, explain
from segue.contracts.errors import CallFailed, Refusal
from segue.contracts.settings import Settings
from segue_cli.errors import CommandError
from segue_cli.local.layout import LocalSecrets
from segue_cli.stack import stack_from


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=MESSENGERS, help="the messenger")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--stack", metavar="NAME", help="a stack on AWS, reached with your usual profile and region")
    where.add_argument("--secrets", type=Path, metavar="FILE", help="the --secrets file of a running `segue serve`")
    parser.add_argument(
        "--url", metavar="URL", help="the API's public address: a tunnel to `segue serve`, or a stack's own domain"
    )


def run(args: argparse.Namespace) -> int:
    if args.url is None and not args.stack:
        raise CommandError("--secrets needs --url: the public address of a tunnel to `segue serve`")
    if args.url is not None and not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", args.url):
        raise CommandError("--url must be an address such as https://bot.example.com, with no query")
    if args.stack:
        place, (channels, url) = "the stack's ChannelsSecret", _from_stack(args)
    else:
        place, channels, url = f"`channels` in {args.secrets}", _from_file(args.secrets), ""
    if not channels.get(args.name):
        raise CommandError(f'{place} has no "{args.name}"; docs/{args.name}.md says what to put there')
    path = f"/v1/channels/{args.name}"
    base = (args.url or url).rstrip("/").removesuffix(path)
    try:
        print(open_messenger(args.name, channels[args.name], Settings()).connect(base + path))
    except Refusal as refusal:
        raise CommandError(f"{refusal}; correct {place}") from None
    except CallFailed as failure:
        raise CommandError(f"{args.name} is not connected: {failure.reason}") from None
    return 0


def _from_file(file: Path) -> dict[str, Json]:
    try:
        return LocalSecrets.model_validate_json(file.read_bytes().removeprefix(BOM_UTF8)).channels
    except ValidationError as error:
        raise CommandError(f"{file}: {explain(error)}") from None


def _from_stack(args: argparse.Namespace) -> tuple[dict[str, Json], str]:
    """The messengers' secrets, and the API's address."""
    with stack_from(args) as stack:
        [described] = stack.client("cloudformation").describe_stacks(StackName=args.stack)["Stacks"]
        outputs = {each["OutputKey"]: each["OutputValue"] for each in described.get("Outputs", [])}
        if not (arn := outputs.get("ChannelsSecretArn")):
            raise CommandError(f"the stack {args.stack} has no ChannelsSecret; deploy this version of Segue first")
        text = stack.client("secretsmanager").get_secret_value(SecretId=arn).get("SecretString", "")
    try:
        return TypeAdapter(dict[str, Json]).validate_json(text), outputs["ApiUrl"]
    except ValidationError as error:
        form = f'{{"{args.name}": {{...}}}}'
        raise CommandError(f"the stack's ChannelsSecret must be JSON of the form {form}: {explain(error)}") from None
