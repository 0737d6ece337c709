"""What the conversation layer says by itself, when no agent can speak."""

from typing import NamedTuple

from segue.contracts.events import UserMessage
from segue.contracts.language import Language, count_chinese
from segue.conversation.change import Change

# How far back to look for the customer's newest message, to tell their language.
MAX_COMMITS_BACK = 50


class Phrase(NamedTuple):
    en: str
    zh: str


FALLBACK = Phrase(
    "Sorry, I can't answer right now. Please try again in a moment.",
    "抱歉，我暂时无法回答，请稍后再试。",
)
PASSING_ON = Phrase(
    "Sorry, I can't answer right now, so I'm passing you to a person. They will reply here.",
    "抱歉，我暂时无法回答，正在为您转接人工客服，请稍候。",
)
CUT_OFF = Phrase(
    "Sorry, my answer was cut off there. Please ask again if you need the rest.",
    "抱歉，我的回答中断了。如果还需要后面的内容，请再问一次。",
)
UNKNOWN_OUTCOME = Phrase(
    "Sorry, I couldn't confirm whether your request went through. Please ask for a person, who can check.",
    "抱歉，我无法确认您的请求是否已办理成功，请联系人工客服核实。",
)
DONE = Phrase(
    "Your request went through, but I can't go on from there. Please ask for a person if you need more.",
    "您的请求已办理成功，但后续步骤无法继续。如需帮助，请联系人工客服。",
)
NOT_AGAIN = Phrase(
    "Your earlier request may have gone through, so I won't submit this one yet. I'm passing you to a person to check.",
    "您之前的请求可能已经办理成功，为避免重复，这次先不提交。正在为您转接人工客服核实。",
)
LATE_SUCCESS = Phrase(
    "An update: your earlier request did go through. You don't need to ask again.",
    "您之前的请求已经办理成功，您无需再次申请。",
)
LATE_FAILURE = Phrase(
    "An update: your earlier request has ended with an error. You can ask again, or ask for a person.",
    "您之前的请求办理出错了。您可以重新申请，或联系人工客服。",
)
LATE_RESULTS = {"succeeded": LATE_SUCCESS, "failed": LATE_FAILURE}
STILL_WAITING = Phrase(
    "Sorry, nobody has been able to reply yet. You're still in the queue, and a person will answer here. "
    "To go on with me meanwhile, write “Back to the bot”.",
    "抱歉，人工客服暂时还没能回复。您仍在排队中，客服会在这里回复您。如果想先由我继续服务，请回复“返回机器人”。",
)
OFFICE_CLOSED = Phrase(
    "Our team is away now, and is back {opening}. I've left this for them, and they will reply here.",
    "人工客服现在不在线，将于{opening} 上班。我已为您留言，他们上班后会在这里回复您。",
)
BACK_TO_BOT = Phrase("Back to the bot", "返回机器人")
_MEANS_BACK_TO_BOT = {"backtothebot", "backtobot", "gobacktothebot", "bot", "返回机器人", "返回機器人", "机器人"}


def wording(change: Change, phrase: Phrase) -> str:
    return phrase.zh if (change.settings.language or _customers_language(change)) == "zh" else phrase.en


def office_closed(change: Change) -> Phrase | None:
    """Says when people are back. None if they are there now."""
    if not (office := change.settings.closed_office(change.now)):
        return None
    english, chinese = office.opening_in_words("en"), office.opening_in_words("zh")
    return Phrase(OFFICE_CLOSED.en.format(opening=english), OFFICE_CLOSED.zh.format(opening=chinese))


def asks_for_the_bot(text: str) -> bool:
    return (
        "".join(filter(str.isalnum, text[:100])).casefold().removeprefix("please").removesuffix("please")
        in _MEANS_BACK_TO_BOT
    )


def _customers_language(change: Change) -> Language:
    conversation = change.conversation
    for _, commit in conversation.backwards(max(change.control.floor, conversation.position - MAX_COMMITS_BACK)):
        for event in commit.events:
            # An order number alone says nothing about the language.
            if isinstance(event, UserMessage) and any(map(str.isalpha, event.content)):
                return "zh" if count_chinese(event.content) else "en"
    return "en"
