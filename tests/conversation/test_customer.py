import json

from segue.conversation.ingest import sign_in
from tests.support.scene import SENDER, Scene

KIM = {"name": "Kim"}


def known(scene, **fields):
    scene.turn("x", **fields)
    return scene.requests[-1].dialogue.customer


def test_the_customer_lasts_the_session_or_until_the_server_signs_them_out():
    scene = Scene()
    assert [known(scene, customer=KIM), known(scene), known(scene, customer={})] == [KIM, KIM, {}]
    known(scene, customer=KIM)
    scene.wait(3600)
    assert known(scene) == {}
    assert known(scene, customer=KIM) == KIM


def test_a_tokens_customer_is_carried_into_a_new_session_only_while_the_token_is_valid():
    scene = Scene(session_timeout_minutes=10)
    sign_in(scene.ports, SENDER, KIM, scene.clock.now() + 3_600_000)
    assert known(scene) == KIM
    scene.wait(1800)
    assert known(scene) == KIM
    scene.wait(1800)
    assert known(scene) == {}


def test_no_read_shows_the_customer():
    scene = Scene()
    known(scene, customer=KIM)
    assert "Kim" not in json.dumps([scene.events(), scene.state().model_dump()])


def test_a_customer_who_only_got_a_token_can_be_erased():
    scene = Scene()
    sign_in(scene.ports, SENDER, KIM, scene.clock.now() + 3_600_000)
    scene.erase()
    assert known(scene) == {}


def test_a_sign_out_during_an_action_is_not_undone_by_its_result():
    scene = Scene()
    scene.before("action", lambda: sign_in(scene.ports, SENDER, {}, 0))
    scene.turn("refund", customer=KIM)
    assert known(scene) == {}
