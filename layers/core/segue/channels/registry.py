"""Finds a channel by its name. To add a built-in channel, write its module and name it here."""

from segue.channels.web import WebChannel
from segue.channels.webhook import Post, WebhookChannel
from segue.contracts.channel import Channel, Channels
from segue.contracts.settings import Settings


def channel_registry(settings: Settings, post: Post | None) -> Channels:
    """Any name that is not built in belongs to the generic webhook, which sends with `post`."""
    built_in: dict[str, Channel] = {"web": WebChannel(settings.channel("web"))}
    return lambda name: built_in.get(name) or WebhookChannel(name, settings.channel(name), post)
