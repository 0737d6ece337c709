from datetime import datetime

import pytest
from pydantic import ValidationError

from segue.contracts.errors import CallFailed
from segue.contracts.settings import Settings
from tests.support.scene import Scene, draft, failing

HOURS = {"Mon - Fri": "9:00-12:00, 13:00–18:00", "saturday": "22:00-02:00"}


def at(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


@pytest.mark.parametrize(
    ("hours", "now", "english", "chinese"),
    [
        (HOURS, "2030-01-02T09:00+08:00", None, None),
        (HOURS, "2030-01-02T12:00+08:00", "today at 13:00", "今天 13:00"),
        (HOURS, "2030-01-02T10:00Z", "tomorrow at 09:00", "明天 09:00"),
        (HOURS, "2030-01-06T01:59+08:00", None, None),
        (HOURS, "2030-01-06T02:00+08:00", "tomorrow at 09:00", "明天 09:00"),
        ({"sun-tue": "00:00-24:00"}, "2030-01-02T00:00+08:00", "on Sunday at 00:00", "周日 00:00"),
        ({"wed": "09:00-10:00"}, "2030-01-02T11:00+08:00", "next Wednesday at 09:00", "下周三 09:00"),
        ({"mon-sun": "00:00-24:00"}, "2030-01-02T00:00+08:00", None, None),
    ],
)
def test_when_people_are_back(hours, now, english, chinese):
    office = Settings(office_hours=hours, timezone="Asia/Shanghai").closed_office(at(now))
    assert (office and office.opening_in_words("en")) == (english and f"{english} (Shanghai time)")
    assert (office and office.opening_in_words("zh")) == chinese


@pytest.mark.parametrize(
    "hours",
    [
        {},
        {"m": "09:00-18:00"},
        {"mon": "9-18"},
        {"mon": "09:00-25:00"},
        {"mon-fri": "09:00-18:00", "fri": "09:00-12:00"},
    ],
)
def test_hours_that_could_mean_two_things_or_nothing_are_refused(hours):
    with pytest.raises(ValidationError):
        Settings(office_hours=hours)


def test_a_wait_counts_only_from_the_opening_even_when_the_clocks_have_changed():
    settings = Settings(office_hours={"mon-sun": "09:00-18:00"}, timezone="Europe/Berlin")
    since = at("2030-03-30T23:00+01:00")
    assert settings.wait_in_office_hours(since, at("2030-03-31T08:00+02:00")) == 0
    assert settings.wait_in_office_hours(since, at("2030-03-31T09:10+02:00")) == 600_000


# The scene begins on a Friday, at 08:00 UTC.
@pytest.fixture
def closed():
    return Scene(replies={"person": draft("sure", handover_reason="agent")}, office_hours={"fri": "09:00-18:00"})


def test_an_agents_handover_is_listed_for_the_morning_until_a_hand_back(closed):
    closed.turn("person")
    closed.turn("x")
    assert "back today at 09:00 (UTC)" in closed.transcript()[2]
    assert (closed.transcript()[-1], closed.listed().reason) == ("< re:x", "agent")
    closed.mode("BOT_ACTIVE")
    assert closed.listed() is None


def test_a_failing_agent_does_not_go_mute_at_night(closed):
    closed.before("agent", *[failing(CallFailed("down"))] * 3)
    for _ in range(4):
        closed.turn("x")
    assert (closed.transcript()[-1], closed.listed().reason) == ("< re:x", "agent_failed")


def test_a_person_can_take_over_at_any_hour(closed):
    closed.turn("person")
    closed.person("I'm here early")
    assert (closed.state().mode, closed.listed().unanswered) == ("HUMAN_ACTIVE", 0)


def test_a_customer_who_still_waits_at_closing_time_gets_the_bot_back(closed):
    closed.wait(10 * 3600 - 60)
    closed.turn("person")
    closed.wait(300)
    closed.ring_timers()
    assert "next Friday at 09:00" in closed.transcript()[-1]
    assert (closed.state().mode, closed.listed().reason) == ("BOT_ACTIVE", "agent")


def test_a_customer_whose_operator_has_not_written_still_waits():
    scene = Scene(replies={"person": draft("sure", handover_reason="agent")})
    scene.turn("person")
    scene.mode("HUMAN_ACTIVE", operator="desk-1")
    assert scene.listed().operator == "desk-1"
    scene.turn("Back to the bot")
    assert (scene.state().mode, scene.listed().operator) == ("BOT_ACTIVE", None)
