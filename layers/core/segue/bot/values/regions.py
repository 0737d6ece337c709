"""The country that a shop's timezone implies."""

from functools import cache
from importlib.resources import files

from segue.bot.values.mention import Locale


def region_of(locale: Locale) -> str | None:
    """A code such as "GB" for Europe/London. UTC and a fixed offset imply no country."""
    return _regions().get(str(locale.now.tzinfo))


@cache
def _regions() -> dict[str, str]:
    table = files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return {row[2]: row[0] for row in rows}
