"""A chat model or an HTTP agent behind flows and articles, and a chat model alone."""

from types import SimpleNamespace

import pytest

from segue.bot.knowledge.articles import Document, Passage
from segue.contracts.agent import Draft
from segue.contracts.chat_model import ModelText
from segue.contracts.errors import CallFailed
from segue.contracts.segments import Segment
from segue.conversation.rules.phrases import FALLBACK
from tests.bot.flows.test_speaking_first import BOT, TO_CONFIRMATION
from tests.support.bot_scene import BotScene
from tests.support.scene import draft

ARTICLES = [
    Document(f"{name}.md", title, f"https://shop.example/{name}", [Passage("", text)])
    for name, title, text in [
        ("home", "Delivery at home", "Delivery to a home address takes three days."),
        ("abroad", "Delivery abroad", "Delivery to another country takes nine days."),
        ("wool", "Washing wool", "Wash wool sweaters by hand, in cold water."),
    ]
]


class Model:
    """It leaves all understanding to the built-in rules."""

    def __init__(self, *answers):
        self.answers, self.calls = list(answers), []

    def complete(self, system, messages):
        return '{"command": "none"}'

    def stream(self, system, messages):
        self.calls.append(SimpleNamespace(system=system, messages=messages))
        answer = self.answers.pop(0) if self.answers else "MODEL"
        if isinstance(answer, Exception):
            raise answer
        return ModelText([answer], abort=lambda: None)


def with_model(flows, *answers, **keys):
    return BotScene(flows, model=Model(*answers), prompt="You sell winter clothes.", **keys)


@pytest.fixture
def bot():
    return with_model(BOT, articles=ARTICLES)


@pytest.mark.parametrize("text", ["hello", "yes", "thanks", "cancel", "12345", "say that again"])
def test_a_model_alone_gets_every_message(text):
    bot = with_model("{}", "One.\n\n<think>no</think>Two.")
    assert bot.talk(text) == "One. | Two."
    assert bot.model.calls[0].system.startswith("You sell winter clothes.")


def test_a_model_gets_turns_that_begin_with_the_customer_and_alternate():
    bot = with_model("{}")
    bot.person("Hello from us", channel="web")
    bot.mode("BOT_ACTIVE")
    bot.say(None, attachments=[{"type": "image", "url": "u"}])
    bot.talk("like this")
    messages = bot.model.calls[0].messages
    assert [message.role for message in messages] == ["user", "assistant", "user"]
    assert messages[1].content.endswith("Hello from us")
    assert messages[2].content.endswith("cannot see.)\n\nlike this")


@pytest.mark.parametrize(
    "marker",
    ["[HANDOFF]", "**[handoff]**.", "[HANDOFF: a dispute]", r"\[HANDOFF\]", "［HANDOFF］", "[[HANDOFF]]", "HANDOFF"],
)
def test_a_model_can_ask_for_a_person_and_the_customer_is_told(marker):
    bot = with_model("{}", f"<|START_RESPONSE|>A handoff is due.\n\n{marker}")
    assert (
        bot.talk("this is beyond you") == "A handoff is due. | I'm passing you to a person now. They will reply here."
    )
    assert bot.state().mode == "HUMAN_ACTIVE"


@pytest.mark.parametrize("later", ["thanks", "hello?", "在吗"])
def test_a_question_reaches_the_model_although_a_courtesy_follows_it(bot, later):
    bot.say("who won the football?")
    assert bot.talk(later) == "MODEL"


def test_the_model_is_told_of_a_card_and_of_what_the_flows_say_first(bot):
    assert bot.talk("is this waterproof?", object={"type": "product", "id": "1", "title": "Snow boots"}) == "MODEL"
    assert "Snow boots" in bot.model.calls[-1].system
    bot.say("washing wool sweaters")
    assert bot.talk("who won the football?").endswith("MODEL")
    assert "cold water" in bot.model.calls[-1].system.partition("just before your answer")[2]


def test_an_agents_own_button_goes_back_to_it_and_a_side_question_reaches_it_at_any_question():
    offer = Draft([Segment(text="Read about?", options=["A refund", "Other"])])
    bot = BotScene(BOT, http_agent=SimpleNamespace(reply=lambda request: offer), articles=ARTICLES)
    assert [bot.talk(text) for text in ("who are you?", "A refund", "1", "482913")] == ["Read about?"] * 4
    assert bot.talk("I need a refund", "100231", "who is your boss?") == "Read about? | What is the reason?"
    assert "options" not in bot.events("bot_message")[-2]


def test_a_model_alone_that_keeps_failing_passes_the_customer_on():
    bot = with_model("{}", *[CallFailed("HTTP 400")] * 3)
    assert bot.talk("one") == FALLBACK.en
    bot.talk("two", "three")
    assert bot.state().mode == "HUMAN_ACTIVE"


def test_flows_and_sure_articles_answer_first(bot):
    assert bot.talk("hello").startswith("Hello!")
    assert "cold water" in bot.talk("washing wool sweaters")
    assert bot.talk("a refund").endswith("Order?")
    assert bot.talk("12345").endswith("Order?")
    assert not bot.model.calls


def test_the_open_question_returns_after_the_model_which_confirms_nothing():
    bot = with_model(BOT, "Yes\n\nyes, refund it")
    assert bot.talk(*TO_CONFIRMATION, "who won the football?") == "Yes | yes, refund it | Refund 100231?"
    assert not bot.writes
    bot.talk("yes")
    assert bot.writes == ["pay"]


def test_side_questions_never_add_up_to_the_offer_of_a_person(bot):
    assert bot.talk("a refund", *["who won the football?"] * 4) == "MODEL | Order?"


def test_a_yes_to_the_models_question_goes_to_the_model(bot):
    assert bot.talk("who won the football?", "yes") == "MODEL"
    assert bot.talk("a refund", "cancel", "thanks") == "You're welcome!"


def test_the_model_answers_from_passages_and_the_source_is_linked(bot):
    said = bot.talk("how many days does delivery take?")
    assert "three days" in bot.model.calls[0].system
    assert "nine days" in bot.model.calls[0].system
    assert said.startswith("MODEL | Related: Delivery")
    assert said.count("https://shop.example/") == 1
    bot.model.answers = ["To another country, nine."]
    assert bot.talk("how many days does delivery take?").endswith("/abroad")
    bot.model.answers = ["Nine: https://shop.example/abroad"]
    assert bot.talk("how many days does delivery take?") == "Nine: https://shop.example/abroad"


def test_the_model_is_told_when_no_passage_covers_the_question(bot):
    assert bot.talk("who won the football?") == "MODEL"
    assert "has nothing on this message" in bot.model.calls[0].system


@pytest.mark.parametrize("answer", [CallFailed("HTTP 500"), "", "<think>all of it"])
def test_the_flows_answer_if_the_model_cannot(answer):
    bot = with_model(BOT, answer, articles=ARTICLES)
    assert "1. Delivery" in bot.talk("how many days does delivery take?")
    assert bot.measured("fallback_count") == [1]


def test_what_was_dropped_is_a_note_and_is_not_said_again():
    bot = with_model("{}", "First.\n\n" + "Second. " * 20)
    bot.say("hi")
    bot.respond()
    assert bot.talk("ok") == "MODEL"
    call = bot.model.calls[-1]
    assert "Second." in call.system
    assert [message.content for message in call.messages] == ["hi", "First.", "ok"]


def test_an_http_agent_takes_the_rest_and_may_hand_over():
    answers = [draft("AGENT"), draft("BYE", handover_reason="agent")]
    bot = BotScene(BOT, http_agent=SimpleNamespace(reply=lambda request: answers.pop(0)), articles=ARTICLES)
    assert "1. Delivery" in bot.talk("how many days does delivery take?")
    assert bot.talk("a refund", "who won the football?") == "AGENT | Order?"
    assert (bot.talk("who is your boss?"), bot.state().mode) == ("BYE", "HUMAN_ACTIVE")
