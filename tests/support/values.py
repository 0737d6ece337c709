"""Shops and short forms for the tests of `segue.bot.values`. The cases in those tests are model-labelled."""

from datetime import datetime
from zoneinfo import ZoneInfo

from segue.bot.values import Locale, find_values


def shop(timezone="UTC", currency=None, language="en", now="2030-03-13T10:00"):
    """The default day is a Wednesday."""
    return Locale(datetime.fromisoformat(now).replace(tzinfo=ZoneInfo(timezone)), currency, language)


def read(value_type, text, locale=None, **options):
    """Each span, with its value or its problem."""
    found = find_values(value_type, text, locale or shop(), **options)
    return [(text[mention.start : mention.end], mention.problem or mention.value) for mention in found]


def values(value_type, text, locale=None, **options):
    return [
        mention.value for mention in find_values(value_type, text, locale or shop(), **options) if not mention.problem
    ]


def marked(case, outcome):
    """Turns "it's [25] please" into the message and what `read` should give. With no brackets, all is the span."""
    span = case.partition("[")[2].partition("]")[0] or case
    return case.replace("[", "").replace("]", ""), [(span, outcome)]


def cases(table):
    """One (message, expected) pair for each case of a table of `outcome: "case | case"`."""
    return [marked(case, outcome) for outcome, row in table.items() for case in row.split(" | ")]
