"""A WebSocket that opens at any moment gets every later event, and changes nothing else."""

import pytest

from segue.contracts.errors import NotFound
from tests.support.scene import SENDER, Scene, draft


def test_nothing_is_pushed_while_nobody_watches():
    scene = Scene()
    scene.turn("early")
    scene.connect()
    scene.turn("watched")
    scene.wait(2 * 3600)
    scene.turn("late")
    assert scene.pushed() == ["watched", "re:watched"]


def test_a_socket_opened_during_the_agent_call_gets_the_answer_and_costs_no_second_call():
    scene = Scene()
    scene.before("agent", scene.connect)
    scene.turn("hello")
    assert (scene.pushed(), len(scene.requests)) == (["re:hello"], 1)


def test_a_socket_opened_just_before_a_segment_gets_it():
    scene = Scene(replies={"hello": draft("a", "b", "c")})
    scene.before("append", None, None, scene.connect)
    scene.turn("hello")
    assert scene.pushed() == ["b", "c"]
    assert scene.transcript() == ["> hello", "< a", "< b", "< c"]


def test_a_socket_outlives_an_erasure():
    scene = Scene()
    scene.connect()
    scene.turn("before")
    scene.erase()
    scene.turn("after")
    assert scene.pushed()[-2:] == ["after", "re:after"]


def test_connecting_every_minute_adds_one_commit_an_hour():
    scene = Scene()
    for _ in range(180):
        scene.connect()
        scene.wait(60)
    assert len(scene.ports.log.items[SENDER]) == 3


def test_a_sender_who_only_watches_is_still_unknown():
    scene = Scene()
    scene.connect()
    assert scene.events() == []
    for call in (scene.erase, scene.state):
        with pytest.raises(NotFound):
            call()
