import pytest

from segue.contracts.errors import Unauthorized
from segue.http.tokens import TOKEN_LIFE_MS, Tokens
from segue.in_memory import VirtualClock


def test_a_token_names_its_holder_until_it_runs_out():
    tokens = Tokens(lambda: ["key"], VirtualClock())
    token, expires_at = tokens.issue("customer", "微信:1")
    assert tokens.identify(token) == ("customer", "微信:1", expires_at)
    tokens.clock.sleep(TOKEN_LIFE_MS)
    with pytest.raises(Unauthorized, match="expired"):
        tokens.identify(token)


def test_both_keys_work_during_a_rotation_and_the_old_ones_tokens_end_with_it():
    before, during, after = (
        Tokens(lambda keys=keys: keys.split(), VirtualClock()) for keys in ("old", "new old", "new")
    )
    token, _ = before.issue("operator", "desk")
    assert [during.identify(credential).role for credential in ("old", "new", token)] == ["key", "key", "operator"]
    assert before.identify(during.issue("operator", "desk")[0]).role == "operator"
    for credential in ("old", token):
        with pytest.raises(Unauthorized):
            after.identify(credential)


def test_an_emptied_secret_opens_nothing():
    with pytest.raises(Unauthorized):
        Tokens(list, VirtualClock()).identify("")
