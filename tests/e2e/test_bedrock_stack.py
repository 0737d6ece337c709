from tests.support.serving import eventually, serve

FLOW = """
flows:
  hours: {examples: [when are you open], steps: [{type: action, action: action_response, args: {text: A}}]}
"""


def test_the_local_stack_grants_the_bots_model_and_counts_its_tokens(tmp_path):
    bot = tmp_path / "bot"
    (bot / "flow_config").mkdir(parents=True)
    (bot / "flow_config/hours.yml").write_text(FLOW)
    (bot / "bot.yml").write_text("encoder: none\nlanguage_model: {bedrock: 'us.amazon.nova-lite-v1:0'}")
    with serve(tmp_path, "--bot", bot) as served:
        served.say("me", "who won the football last night?")
        log = served.data / "functions.log"
        text = eventually(lambda: log.exists() and "model_call_count" in (text := log.read_text()) and text)
    assert "model_output_token_count" in text
    assert "model_failure_count" not in text
