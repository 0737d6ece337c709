"""A BotScene on a real channel, which sends over HTTP to its provider's stand-in."""

import json
from functools import partial

from segue.channels.registry import MESSENGERS, channel_registry
from segue.contracts.messenger import Pull
from segue.conversation import messengers
from segue.conversation.pulling import pull_news
from segue.http.endpoint import Endpoint
from segue.in_memory import MemoryCursors
from tests.support.bot_scene import BotScene
from tests.support.providers.webhook import drawn

USER = "15550001"


class ChannelScene(BotScene):
    """A message that is in `replies` gets that draft. The flows answer any other. `web` does not use its provider."""

    def __init__(self, flows, channel, provider, **settings):
        super().__init__(flows, channel, **settings)
        self.provider, self._cursors = provider, MemoryCursors()
        secrets = json.dumps({channel: provider.secrets})
        self.ports.channels = channel_registry(self.ports.settings, self._post, lambda: secrets)
        self.adapter, by_flows = self.ports.channels(channel), self.reply
        self.reply = lambda request: self._scripted(request) or by_flows(request)

    def _scripted(self, request):
        return self.replies.get(request.messages[-1].content) if request.messages else None

    def _post(self, body, seconds):
        Endpoint(f"{self.provider.url}/{self.provider.secrets['token']}", seconds).tell(body)

    def called(self, call):
        """Does with a webhook call what the `messengers` function does."""
        store = partial(messengers.store, self.ports, self.recorder, "https://api.example", self.channel)
        for item in self.adapter.receive(call).items:
            if isinstance(item, Pull):
                assert pull_news(self.ports, self._cursors, self.adapter, self.channel, item, store, self.clock.now())
            else:
                store(item)

    def arrives(self, text, **details):
        if self.channel in MESSENGERS:
            self.called(self.provider.writes(USER, text, **details))
        else:
            self.say(text, **details)

    def writes_in(self, *texts):
        """Sends each text after the reply to the one before. Returns what the last reply put on the screen."""
        for text in texts:
            new = self.shown_after(partial(self.arrives, text))
        return new

    def taps(self, shown, label):
        if self.channel not in MESSENGERS:
            return self.writes_in(label)
        return self.shown_after(partial(self.called, self.provider.taps(USER, shown, label)))

    def shown_after(self, act):
        before = len(self.screen)
        act()
        self.run()
        return self.screen[before:]

    @property
    def screen(self):
        if not self.adapter.clients_read_log:
            return list(self.provider.screens[USER])
        events = self.events(as_customer=True)
        return [drawn(each["content"], each) for each in events if each["type"] in ("bot_message", "human_message")]
