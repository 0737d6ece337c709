"""Finds a channel by its name. To add a messenger, write its module and name it in MESSENGERS."""

from collections.abc import Callable
from functools import lru_cache
from importlib import import_module

from pydantic import TypeAdapter, ValidationError

from segue.channels.web import WebChannel
from segue.channels.webhook import Post, WebhookChannel
from segue.contracts.base import Json, explain
from segue.contracts.channel import Channel, Channels
from segue.contracts.errors import NotSetUp
from segue.contracts.messenger import Messenger
from segue.contracts.settings import Settings

# Each is a module here, with a model `Secrets` and a function `open_messenger`. It is imported only once it is used.
MESSENGERS = ("telegram", "whatsapp", "wecom")


def channel_registry(settings: Settings, post: Post | None, read_secrets: Callable[[], str] = lambda: "{}") -> Channels:
    """A messenger with no secrets, and any other name, belongs to the generic webhook, which sends with `post`."""
    web = WebChannel(settings.channel("web"))

    # A messenger keeps its access token, so it is made again only when the secrets have changed.
    @lru_cache(maxsize=len(MESSENGERS))
    def messenger(name: str, all_secrets: str) -> Channel | None:
        try:
            secrets = TypeAdapter(dict[str, Json]).validate_json(all_secrets).get(name)
        except ValidationError:
            raise NotSetUp("channels: the secret must be a JSON object with an object for each messenger") from None
        return open_messenger(name, secrets, settings) if secrets else None

    def find(name: str) -> Channel:
        found = web if name == "web" else messenger(name, read_secrets()) if name in MESSENGERS else None
        return found or WebhookChannel(name, settings.channel(name), post)

    return find


def open_messenger(name: str, secrets: Json, settings: Settings) -> Messenger:
    """Raises NotSetUp."""
    module = import_module(f"segue.channels.{name}")
    try:
        opened: Messenger = module.open_messenger(module.Secrets.model_validate(secrets), settings.channel(name))
    except ValidationError as error:
        raise NotSetUp(f"channels.{name}: {explain(error)}") from None
    return opened
