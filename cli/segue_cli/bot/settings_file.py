"""Reads bot.yml, and checks that its settings fit each other and the flows."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from segue.bot.grammar import SYSTEM_PREFIX
from segue.contracts.agent import IDLE
from segue.contracts.office_hours import OfficeHours
from segue.contracts.settings import Settings
from segue_cli.bot.flow_files import FlowFiles
from segue_cli.bot.problems import Problem, Unreadable
from segue_cli.bot.timezones import check_timezone
from segue_cli.bot.validation import reason_of, validate
from segue_cli.bot.yaml_file import Place, read_yaml, typed, yaml_files

_NUDGE = SYSTEM_PREFIX + IDLE
_HOURS_REMEDY = 'Write it as `office_hours: {mon-fri: "09:00-18:00", sat: "10:00-14:00"}`.'


def read_settings(folder: Path) -> tuple[Settings, Place]:
    """Raises Unreadable."""
    files = [file for file in yaml_files(folder) if file.stem.lower() == "bot"]
    if len(files) > 1:
        raise Unreadable(Place(files[0], 1).error(f"{files[1].name} holds settings too", "Keep only one of them."))
    document = read_yaml(files[0]) if files else Place(folder / "bot.yml", 1)
    if problems := list(_check_office_hours(document.at("office_hours"))):
        # The other settings are still checked.
        del document.value["office_hours"]
    try:
        settings = validate(Settings, document)
    except Unreadable as error:
        problems += error.problems
    if problems:
        raise Unreadable(*problems)
    if "timezone" in settings.model_fields_set:
        check_timezone(settings.timezone, document.at("timezone"))
    if settings.language_model:
        settings.language_model.options = typed(settings.language_model.options)
    return settings, document


def check_settings(settings: Settings, document: Place, files: FlowFiles, *, flows_answer: bool) -> Iterator[Problem]:
    """`flows_answer` is False if an HTTP agent may answer. An agent needs no flow for the nudge."""
    idle = document.at("idle_minutes")
    if not settings.idle_minutes:
        if _NUDGE in files.flows:
            remedy = "Say in bot.yml how long the silence must be, as in `idle_minutes: 2`."
            yield files.flows[_NUDGE].warning(f"`{_NUDGE}` never runs without `idle_minutes`", remedy)
    elif settings.idle_minutes >= settings.session_timeout_minutes:
        yield idle.warning("the session ends before the nudge is due", "Make it less than `session_timeout_minutes`.")
    elif flows_answer and _NUDGE not in files.flows:
        yield idle.warning("the bot has no nudge to say", f"Add the flow `{_NUDGE}`, or remove `idle_minutes`.")
    if settings.office_hours and "timezone" not in settings.model_fields_set:
        yield document.at("office_hours").warning("these hours are read as UTC", "Set `timezone` to the office's.")


def _check_office_hours(place: Place) -> Iterator[Problem]:
    """Tries each entry alone, so that an error has the entry's line."""
    if place.value is None:
        return
    if not (isinstance(place.value, dict) and any(place.value.values())):
        yield place.error("`office_hours` must give days and their hours", _HOURS_REMEDY)
        return
    adapter = TypeAdapter[OfficeHours](OfficeHours)
    for days, hours in place.value.items():
        try:
            if hours is not None:
                adapter.validate_python({days: str(hours)})
        except ValidationError as error:
            yield place.at(days).error(f"the office hours for `{days[:60]}` are wrong", reason_of(error.errors()[0]))
