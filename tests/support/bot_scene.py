"""A Scene whose agent is a real bot: its flows, written in YAML, and the built-in understanding with no encoder."""

import yaml

from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.package import assemble_agent
from segue.bot.understanding.matcher import Matcher
from tests.bot.flows.chat import FakeActions
from tests.support.scene import Scene


class BotScene(Scene):
    def __init__(self, flows, channel="web", *, model=None, articles=(), prompt="", http_agent=None, **settings):
        super().__init__(channel, **{"language": "en", **settings})
        self.actions = FakeActions()
        self.model, self.articles, self.fallbacks = model, list(articles), {"prompt": prompt, "http_agent": http_agent}
        self.deploy(flows)

    def deploy(self, flows):
        config = FlowConfig.model_validate(yaml.safe_load(flows))
        parts = (Matcher.train(config), HelpCentre.index(self.articles), self.actions, self.model)
        agent = assemble_agent(self.ports.settings, config, *parts, **self.fallbacks)
        self.reply, self.perform, self.resume = agent.reply, agent.perform, agent.resume

    def talk(self, *texts, **fields):
        """Sends each text after the reply to the one before. Returns the last reply."""
        for text in texts:
            said = self.heard_after(lambda text=text: self.turn(text, **fields))
        return said

    def news(self, name, **fields):
        return self.heard_after(lambda: (self.trigger(name, **fields), self.run()))

    def silence(self, minutes):
        return self.heard_after(lambda: (self.wait(minutes * 60), self.ring_timers()))

    def heard_after(self, act):
        before = len(self.events("bot_message"))
        act()
        return " | ".join(event["content"] for event in self.events("bot_message")[before:])

    @property
    def last(self):
        return self.events("bot_message")[-1]

    @property
    def task(self):
        return self.state().dialogue["active_task"]

    @property
    def writes(self):
        return [call.name for call in self.actions.calls if not self.actions.is_read_only(call.name)]
