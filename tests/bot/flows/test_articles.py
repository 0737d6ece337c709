"""What the flow engine does with an article that understanding has found."""

from segue.bot.commands import CannotHandle, OfferArticles, Quote
from segue.bot.knowledge.articles import Article
from tests.bot.flows.chat import ORDER, REASON, REFUND, YES, Chat, ask, flow

POSTAGE = Article("postage.md", "Postage", "https://shop.example/postage", "It is free.\n\n{{ 7 * 7 }} days.")
SIZES = Article("sizes.md", "Sizes", None, "They run small.")
OFFER = OfferArticles((POSTAGE, SIZES))


def test_a_passage_is_quoted_as_written_and_linked_and_the_open_question_returns():
    said = Chat().after(REFUND, ORDER).send(Quote(POSTAGE))
    assert said == ["It is free.", "{{ 7 * 7 }} days.", "More in “Postage”: https://shop.example/postage", "reason?"]


def test_titles_are_offered_in_place_of_the_open_question():
    chat = Chat().after(REFUND, ORDER, OFFER)
    assert [segment.options for segment in chat.segments] == [["Postage", "Sizes"]]
    assert chat.send(Quote(SIZES)) == ["They run small.", "reason?"]
    assert chat.situations[-1].offered_articles == ["postage.md", "sizes.md"]


def test_a_customer_who_passes_over_the_titles_gets_the_question_again_and_has_not_failed():
    chat = Chat().after(REFUND, ORDER, OFFER)
    assert chat.send(CannotHandle()) == ["Now, back to “refund”.", "reason?"]
    assert chat.dialogue.failures == 0


def test_a_yes_after_an_offer_of_titles_confirms_nothing():
    assert Chat().after(REFUND, ORDER, REASON, OFFER, YES).writes == []


def test_a_label_of_the_open_question_still_answers_it_after_an_offer():
    why = ask("reason", response={"text": "Why?", "options": ["too small"]})
    chat = Chat(refund=flow(why, ask("sure"))).after(REFUND, OFFER)
    assert chat.send(chat.worded("too small", REASON)) == ["sure?"]
