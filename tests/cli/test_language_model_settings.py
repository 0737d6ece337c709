import pytest

from segue_cli.bot.problems import Unreadable
from segue_cli.bot.settings_file import read_settings


def read(folder, fields):
    (folder / "bot.yml").write_text(f"language_model: {{{fields}}}")
    return read_settings(folder)[0].language_model


def test_options_keep_their_types(tmp_path):
    model = read(tmp_path, "url: 'http://127.0.0.1', model: 4, options: {a: 0.5, b: {c: false}, d: [7, '7', low]}")
    assert model.model_dump_json(include={"model", "options"}) == (
        '{"model":"4","options":{"a":0.5,"b":{"c":false},"d":[7,"7","low"]}}'
    )


@pytest.mark.parametrize(
    ("fields", "remedy"),
    [
        ("url: 'http://127.0.0.1'", "either `url` and `model`, or `bedrock`"),
        ("bedrock: a.b, model: m", "either `url` and `model`, or `bedrock`"),
        ("bedrock: 'arn:aws:bedrock:us-east-1::foundation-model/a.b'", "not its ARN"),
        ("bedrock: a.b, options: {temperature: 0}", "no option `temperature`; use inferenceConfig"),
        ("url: 'http://127.0.0.1', model: m, options: {stream: false}", "Remove `stream`"),
    ],
)
def test_a_wrong_model_is_refused_with_a_remedy(tmp_path, fields, remedy):
    with pytest.raises(Unreadable) as error:
        read(tmp_path, fields)
    assert remedy in str(error.value.problems)
