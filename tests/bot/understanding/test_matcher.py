import random
import string

from segue.bot.understanding.matcher import Matcher
from segue.bot.understanding.training import MAX_FLOWS_PER_FEATURE
from segue.bot.understanding.words import split_words
from tests.bot.understanding.bots import ENGLISH, bot, flow


def match(config, text):
    return Matcher.train(config).match(split_words(text))


def test_a_name_or_a_description_is_enough():
    config = bot(refund=flow("退款申请"), hours=flow("Shop", description="Opening hours"), reset_password=flow(None))
    assert match(config, "我要退款") == ("refund",)
    assert match(config, "what are your opening hours") == ("hours",)
    assert match(config, "I forgot my password") == ()
    assert match(config, "我要吃饭") == ()


def test_words_that_share_a_part_are_alike():
    config = bot(screen=flow("Brightness"), sound=flow("Loudness"))
    assert match(config, "brighter") == ("screen",)


def test_system_flows_are_never_offered():
    assert match(ENGLISH, "anything else") == ()
    assert match(bot(), "anything") == ()


def test_an_example_of_two_flows_is_a_tie():
    assert match(bot(a=flow("A", ["my bill"]), b=flow("B", ["My bill?"])), "my bill") == ("a", "b")


def test_a_saved_matcher_is_the_same_matcher():
    matcher = Matcher.train(ENGLISH)
    assert Matcher.loads(matcher.dumps()) == matcher
    assert Matcher.train(ENGLISH).dumps() == matcher.dumps()


def test_hundreds_of_flows_stay_apart_in_a_sparse_model():
    draw = random.Random(0)
    topics = ["".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(300)]
    forms = ["I want to change my {}", "how do I change the {}", "{} is wrong"]
    matcher = Matcher.train(bot(**{topic: flow(topic, [form.format(topic) for form in forms]) for topic in topics}))
    assert all(matcher.match(split_words(f"please change my {topic}")) == (topic,) for topic in topics)
    assert matcher.match(split_words("I want to change my hairstyle")) == ()
    assert max(map(len, matcher.weights.values())) <= 2 * MAX_FLOWS_PER_FEATURE
