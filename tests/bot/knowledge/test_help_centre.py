"""The articles and questions here are model-written."""

import pytest

from segue.bot.knowledge import help_centre
from segue.bot.knowledge.articles import Document, Found, Passage
from segue.bot.knowledge.help_centre import HelpCentre
from tests.support.encoders import english, multilingual

FREE, ABROAD = "Shipping is free over $50, and $5 otherwise.", "We ship to Canada and Japan. Customs may charge a duty."
ARTICLES = [
    Document("shipping.md", "Shipping costs", "https://example.com/s", [Passage("", FREE), Passage("Abroad", ABROAD)]),
    Document("pay/cards.md", "Ways to pay", None, [Passage("", "We take Visa, Mastercard and PayPal.")]),
    Document("care/wool.md", "Washing wool", None, [Passage("", "Wash wool by hand in cold water.")]),
    Document("care/silk.md", "Washing silk", None, [Passage("", "Wash silk by hand in cold water.")]),
]
CHINESE = [
    Document("invoice.md", "开发票", None, [Passage("", "收货后可以在订单页申请电子发票，三天内发到您的邮箱。")]),
    Document("warranty.md", "保修政策", None, [Passage("", "电器保修一年。人为损坏不在保修范围内。")]),
]


@pytest.fixture(params=[lambda: None, english], ids=["words", "english"])
def centre(request):
    encoder = request.param()
    return HelpCentre.loads(HelpCentre.index(ARTICLES, encoder).dumps(), encoder)


def paths(found):
    return [article.path for article in found.articles]


def test_a_plain_question_is_sure_of_its_article(centre):
    found = centre.search("how much does shipping cost?")
    first = found.articles[0]
    assert found.sure
    assert (first.path, first.title, first.url, first.passage) == (*ARTICLES[0][:3], FREE)


def test_the_passage_suits_the_question(centre):
    assert centre.search("will I pay customs duty in Canada").articles[0].passage == ABROAD


def test_two_articles_that_fit_equally_are_offered_and_not_quoted(centre):
    found = centre.search("how do I wash it")
    assert (sorted(paths(found)), found.sure) == (["care/silk.md", "care/wool.md"], False)


@pytest.mark.parametrize("text", ["I want a window seat", "how do I", "", "123456", "今天天气怎么样", "\ud83d"])
def test_another_topic_finds_nothing(centre, text):
    assert centre.search(text) == Found()


def test_a_picked_title_gives_the_passage_for_the_earlier_question_or_the_opening(centre):
    assert centre.article("shipping.md", "do you send to Japan").passage == ABROAD
    assert centre.article("shipping.md").passage == FREE
    assert centre.article("gone.md") is None


def test_the_encoder_finds_an_article_that_shares_no_word():
    assert paths(HelpCentre.index(ARTICLES, english()).search("which payment methods are accepted")) == ["pay/cards.md"]


@pytest.mark.parametrize("encoder", [lambda: None, multilingual])
def test_chinese_articles_are_found(encoder):
    centre = HelpCentre.index(CHINESE, encoder())
    assert paths(centre.search("怎麼申請發票"))[0] == "invoice.md"
    assert paths(centre.search("保修多久"))[0] == "warranty.md"
    assert centre.search("播放音乐") == Found()


def test_a_passage_that_is_not_encoded_is_still_found_by_its_words(monkeypatch):
    monkeypatch.setattr(help_centre, "ENCODED_PASSAGES", 1)
    assert HelpCentre.index(ARTICLES, english()).search("customs duty on shipping").articles[0].passage == ABROAD


def test_no_articles_find_nothing():
    assert HelpCentre.loads(HelpCentre.index([], english()).dumps(), english()).search("shipping") == Found()
