"""A chat model as an agent: it answers in its own words, from prompt.md and from the help centre's passages.

It gives only text, so it can run no action and can say yes to nothing. All that it can ask for is a person.
"""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from segue.bot.flows.catalog import built_in_text
from segue.bot.knowledge.articles import Article
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.knowledge.word_index import terms
from segue.bot.language_model.paragraphs import paragraphs
from segue.bot.understanding.words import split_words
from segue.contracts.agent import AgentRequest, Draft
from segue.contracts.chat_model import ChatMessage, ChatModel, ModelText
from segue.contracts.segments import Segment
from segue.contracts.settings import Settings
from segue.contracts.streams import BackgroundStream, Written

RULES = """\
You are writing in a chat with a customer. Write plain text in the customer's language, with no Markdown. \
Put a blank line between paragraphs: each is sent as a message of its own. Keep the first one short.
You cannot look anything up or change anything. Never say that you have done so, or that you will.
If the customer needs a person, end with [HANDOFF]. The bot then tells them so."""
TASKS = "Another part of this bot can do these things, if the customer asks for one by name: {names}."
OPEN_QUESTION = "After your answer, the bot asks its own open question again. So ask nothing yourself."
PASSAGES = """\
Answer questions about the shop only from these passages of its help centre and from the instructions above. \
Give the link of the passage that you use. If they do not cover the question, say so, and do not guess."""
NO_PASSAGES = """\
The shop's help centre has nothing on this message. If it is a question about the shop that the instructions above \
do not cover, say so, and do not guess."""
DROPPED = "The customer wrote before they got this part of the last reply. They have not seen it:"
SAID_FIRST = "The bot says this just before your answer. Do not repeat it, and answer only what it leaves open:"
CARD = "The customer is looking at this, by their own word: {card}"
MAX_TASKS = 30
RELATED = {"en": "Related: {title} {url}", "zh": "相关文章：{title} {url}"}

# Models write the marker in many ways: in other brackets, with a reason, escaped for Markdown, or bare in capitals.
_OPEN, _CLOSE = r"(?:\\?[\[【［<(])+", r"(?:\\?[\]】］>)])+"
_HANDOFF = re.compile(rf"[*_`]*(?:{_OPEN}\s*(?i:hand[ _-]?off)\b[^\]】］>)\n]{{,80}}{_CLOSE}|\bHANDOFF\b)[*_`.。]*")
# A model's own marks around its answer, such as <|END_RESPONSE|>.
_SPECIAL_TOKEN = re.compile(r"<\|\w{1,40}\|>")


class ModelAgent:
    def __init__(
        self, model: ChatModel, prompt: str, help_centre: HelpCentre, task_names: list[str], settings: Settings
    ) -> None:
        self._model, self._help_centre, self._settings = model, help_centre, settings
        tasks = TASKS.format(names="; ".join(task_names[:MAX_TASKS])) if task_names else ""
        # This part never changes, and comes first, so that a provider can cache it.
        self._instructions = [prompt, RULES, tasks]

    def reply(self, request: AgentRequest) -> Draft:
        messages = _messages(request)
        # The flows may have answered the earlier messages of this burst.
        found = self._help_centre.search(
            request.messages[-1].wording if request.said_first else messages[-1].content
        ).articles
        # A message such as "and to Canada?" finds nothing without the one before it.
        asked = " ".join([message.content for message in messages if message.role == "user"][-2:])
        articles = found or self._help_centre.search(asked).articles
        notes = self._notes(request, articles)
        text = self._model.stream("\n\n".join(filter(None, [*self._instructions, *notes])), messages)
        language = self._settings.language or "en"
        # While the office is closed, the conversation layer says when people are back.
        passing_on = "" if self._settings.closed_office(request.now) else built_in_text(language, "handover")
        return Draft([], stream=BackgroundStream(_written(text, found, RELATED[language], passing_on), text.abort))

    def _notes(self, request: AgentRequest, articles: tuple[Article, ...]) -> Iterator[str]:
        yield f"It is now {self._settings.local_time(request.now):%A %Y-%m-%d %H:%M} at the shop."
        if self._help_centre.documents:
            yield PASSAGES if articles else NO_PASSAGES
        for article in articles:
            yield "\n".join(filter(None, [f"Passage: {article.title}", article.url, article.passage]))
        if dropped := [segment.text for segment in request.unseen if segment.kind == "statement"]:
            yield "\n".join([DROPPED, *dropped])
        if request.said_first:
            yield "\n".join([SAID_FIRST, *(segment.text for segment in request.said_first)])
        if card := request.dialogue.focused_object:
            yield CARD.format(card=json.dumps(card.title or f"{card.type} {card.id}", ensure_ascii=False)[:200])
        if request.question_follows:
            yield OPEN_QUESTION


def _messages(request: AgentRequest) -> list[ChatMessage]:
    """The delivered history. Providers want turns that begin with the user, alternate, and are not blank."""
    newest = request.messages[-1]
    lines = [_line(each["role"], each["content"]) for each in request.history()] + [_line("user", newest.wording)]
    if lines[0].role != "user":
        lines.insert(0, ChatMessage("user", "(The chat opens.)"))
    return [ChatMessage(role, "\n\n".join(map(itemgetter(1), run))) for role, run in groupby(lines, itemgetter(0))]


def _line(role: str, content: str) -> ChatMessage:
    text = content.strip() or "(An attachment, which you cannot see.)"
    if role == "user":
        return ChatMessage("user", text)
    return ChatMessage("assistant", f"(A person on our team wrote:) {text}" if role == "human" else text)


def _written(text: ModelText, articles: tuple[Article, ...], related: str, passing_on: str) -> Iterator[Written]:
    answer, asks_for_person = "", False
    for paragraph in paragraphs(text.pieces):
        said, marks = _HANDOFF.subn("", _SPECIAL_TOKEN.sub("", paragraph))
        answer, asks_for_person = f"{answer} {said}".strip(), asks_for_person or bool(marks)
        yield Written([Segment(text=said.strip())], handover_reason="agent" if marks else None)
    source = _unlinked_source(answer, articles)
    last = passing_on if asks_for_person else related.format(title=source.title, url=source.url) if source else ""
    yield Written([Segment(text=last)], ended=True)


def _unlinked_source(answer: str, articles: tuple[Article, ...]) -> Article | None:
    """If the answer links none of its passages: the one with which it shares the most words."""
    linkable, words = [each for each in articles if each.url], set(terms(split_words(answer)))
    if not answer or any(str(each.url) in answer for each in linkable):
        return None
    return max(
        linkable, key=lambda each: len(words & set(terms(split_words(f"{each.title} {each.passage}")))), default=None
    )
