"""Checks the `timezone` setting."""

from difflib import get_close_matches
from importlib.resources import files

from segue_cli.bot.problems import Unreadable
from segue_cli.bot.yaml_file import Place


def check_timezone(name: str, place: Place) -> None:
    """Raises Unreadable."""
    # The stack has this list too. `ZoneInfo` would also take names that work only here, such as `localtime`.
    zones = files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    if name not in zones:
        raise Unreadable(place.error(f"unknown timezone `{name[:60]}`", _remedy(name, zones)))


def _remedy(name: str, zones: list[str]) -> str:
    otherwise = "Name the nearest city in the IANA list, such as `Europe/London` or `Asia/Shanghai`."
    # `Etc/GMT+8` looks like `GMT+8`, but is eight hours behind. So an offset gets no suggestion.
    if any(map(str.isdigit, name)):
        return otherwise
    by_city = {_city(zone): zone for zone in sorted(zones, reverse=True)}
    nearest = get_close_matches(_city(name), by_city, n=1, cutoff=0.8)
    return f"Did you mean `{by_city[nearest[0]]}`?" if nearest else otherwise


def _city(zone: str) -> str:
    return zone[:60].rpartition("/")[2].strip().replace(" ", "_").lower()
