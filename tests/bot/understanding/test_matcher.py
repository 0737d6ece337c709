"""The wordings here are model-written."""

import random
import string

import pytest

from segue.bot.encoder import flow_meanings
from segue.bot.understanding.matcher import Matcher
from segue.bot.understanding.traditional import simplified
from segue.bot.understanding.training import MAX_FLOWS_PER_FEATURE
from tests.bot.understanding.bots import ENGLISH, bot, flow
from tests.support.encoders import english, multilingual

BOTH_LANGUAGES = bot(
    refund=flow("Refund", ["I want a refund", "give me my money back", "我要退款", "申请退款"]),
    track=flow("Tracking", ["where is my parcel", "when will it arrive", "快递到哪了", "查一下物流"]),
    unsubscribe=flow("Unsubscribe", ["stop the newsletter", "take me off your mailing list", "退订邮件"]),
)
MARKED = bot(
    transfer=flow("Transfer", ["send {quantity} to {nickname}", "给{nickname}转{quantity}"]),
    balance=flow("Balance", ["how much money do I have", "我还有多少钱"]),
    coffee=flow("Coffee", ["I want a {size} one"]),
)


@pytest.fixture(params=[lambda: None, english, multilingual], ids=["words", "english", "multilingual"])
def encoder(request):
    return request.param()


def test_a_name_or_a_description_is_enough(encoder):
    config = bot(hours=flow("Shop", description="Opening hours"), reset_password=flow("Reset password"))
    matcher = Matcher.train(config, encoder)
    assert matcher.match("what are your opening hours") == ("hours",)
    assert matcher.match("please reset my password") == ("reset_password",)


def test_a_typo_is_read_as_the_word_of_an_example(encoder):
    assert Matcher.train(ENGLISH, encoder).match("I'd like to get a refnud") == ("refund",)


@pytest.mark.parametrize(
    "text", ["I want a pizza", "can you", "asdfgh", "123456", "😀", "привет", "", "\ud83d", "天气好吗"]
)
def test_a_text_on_another_topic_starts_nothing(encoder, text):
    assert Matcher.train(ENGLISH, encoder).match(text) == ()


def test_a_bot_of_one_flow_does_not_take_everything(encoder):
    matcher = Matcher.train(
        bot(book=flow("Book a table", ["I'd like to make a reservation", "a table for two"])), encoder
    )
    assert matcher.match("can we book a table tonight") == ("book",)
    assert matcher.match("I'd like to make a complaint") == matcher.match("what is on the menu") == ()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("quit sending me emails", "unsubscribe"),
        ("把钱退给我", "refund"),
        ("我要refund", "refund"),
        ("別再給我發郵件", "unsubscribe"),
    ],
)
def test_the_encoder_finds_new_wording_in_either_language(text, meant):
    assert Matcher.train(BOTH_LANGUAGES, multilingual()).match(text) == (meant,)


def test_a_doubtful_text_is_not_clear_and_a_more_doubtful_one_is_a_near_miss():
    matcher = Matcher.train(ENGLISH, english())
    doubtful, more_doubtful = "can you trace my shipment", "is my package on its way"
    assert matcher.match("where is my parcel now", clear=True) == ("track",)
    assert (matcher.match(doubtful), matcher.match(doubtful, clear=True)) == (("track",), ())
    assert (matcher.match(more_doubtful), matcher.near_misses(more_doubtful)) == ((), ("track",))
    assert matcher.near_misses("what is the capital of Peru") == ()


def test_two_flows_that_fit_equally_are_both_offered(encoder):
    cards = {kind: flow(f"Lost {kind} card", [f"I lost my {kind} card"]) for kind in ("debit", "credit")}
    matcher = Matcher.train(bot(**cards, hours=flow("Opening hours")), encoder)
    assert set(matcher.match("I lost my card")) == {"debit", "credit"}
    assert matcher.match("my credit card is lost") == ("credit",)


def test_an_example_of_two_flows_is_a_tie():
    assert Matcher.train(bot(a=flow("A", ["my bill"]), b=flow("B", ["My bill?"]))).match("my bill") == ("a", "b")


def test_codes_and_case_do_not_change_a_score(encoder):
    matcher = Matcher.train(ENGLISH, encoder)
    assert matcher.rank("REFUND #AB123456 ann@example.com!", 3) == matcher.rank("refund", 3)


@pytest.mark.parametrize("encoder", [lambda: None, multilingual], indirect=True)
def test_a_marked_example_matches_any_values_and_is_never_exact(encoder):
    matcher = Matcher.train(MARKED, encoder)
    for text in ("send 1,200 to Rajesh Kumar", "please send forty to Olu", "给张三转500块"):
        assert matcher.match(text) == ("transfer",), text
    assert matcher.match("I want a large one") == ("coffee",)
    assert matcher.match("I want a mortgage") == ()
    assert matcher.exact("send {quantity} to {nickname}") == matcher.exact("I want a small one") == ()


def test_system_flows_are_never_offered(encoder):
    assert Matcher.train(ENGLISH, encoder).match("anything else") == ()
    assert Matcher.train(bot(), encoder).match("anything") == ()


def test_a_saved_matcher_gives_the_same_scores(encoder):
    matcher = Matcher.train(ENGLISH, encoder)
    assert Matcher.loads(matcher.dumps(), encoder).rank("my parcel is late", 9) == matcher.rank("my parcel is late", 9)
    assert Matcher.train(ENGLISH, encoder).dumps() == matcher.dumps()


def test_a_message_and_its_clauses_are_encoded_in_one_pass(monkeypatch):
    matcher, passes, encode = Matcher.train(ENGLISH, english()), [], english().encode
    monkeypatch.setattr(english(), "encode", lambda texts: passes.append(texts) or encode(texts))
    texts = ["The lid broke, swap the lid", "The lid broke", " swap the lid"]
    matcher.read_ahead(texts)
    for text in texts:
        matcher.match(text)
    assert len(passes) == 1


def test_a_flow_with_few_examples_keeps_them_when_there_are_too_many(monkeypatch):
    monkeypatch.setattr(flow_meanings, "MAX_TEXTS", 8)
    many = flow("Seats", [f"move me to seat {number}" for number in range(20)])
    matcher = Matcher.train(bot(seats=many, meal=flow("Meal", ["I am a vegetarian"])), english())
    assert len(matcher.meanings.vectors) == 8
    assert matcher.match("vegetarian food please") == ("meal",)


def test_hundreds_of_flows_stay_apart_in_a_sparse_model():
    draw = random.Random(0)
    topics = ["".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(300)]
    forms = ["I want to change my {}", "how do I change the {}", "{} is wrong"]
    matcher = Matcher.train(bot(**{topic: flow(topic, [form.format(topic) for form in forms]) for topic in topics}))
    assert all(matcher.match(f"please change my {topic}") == (topic,) for topic in topics)
    assert matcher.match("I want to change my hairstyle") == ()
    assert max(map(len, matcher.words.weights.values())) <= 2 * MAX_FLOWS_PER_FEATURE


def test_simplifying_keeps_every_position():
    assert simplified("請寄到臺灣 No.5 鳳凰樓😀\0") == "请寄到台湾 No.5 凤凰楼😀\0"
    every = "".join(map(chr, range(0x3400, 0xA000)))
    assert len(simplified(every)) == len(every)
