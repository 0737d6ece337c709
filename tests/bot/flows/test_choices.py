"""Labelled choices, choices from data, values given early, and images and cards."""

import pytest

from segue.contracts.agent import ActionResult
from tests.support.bot_scene import BotScene

BOT = r"""
slots:
  order: {label: Order, choices_from: slots.orders, from_object: order}
  speed:
    type: choice
    choices:
      - {value: express, label: Next day, synonyms: [fast, 加急]}
      - {value: a, label: Within a week}
  sure: {type: boolean}
  amount: {type: integer}
  days: {type: integer}
  name: {pattern: '@\w+'}
flows:
  pick:
    examples: [help with an order]
    steps:
      - {type: action, action: look}
      - {type: collect, slot_name: order, response: {text: "Which order?"}}
      - {type: collect, slot_name: sure, response: {text: "Take {{ slots.order | tojson }}?"}}
  ship:
    name: Ship
    examples: [ship it]
    steps:
      - {type: collect, slot_name: speed, response: {text: "Speed?"}}
      - {type: action, action: ship}
      - {type: action, action: action_response, args: {text: "By {{ slots.speed }}."}}
  lend:
    examples: ["lend {amount} for {days} days"]
    steps:
      - {type: collect, slot_name: name, response: {text: "Name?"}}
      - {type: action, action: look}
      - type: collect
        slot_name: amount
        response: {text: "Amount?"}
        validation: {condition: slots.amount <= slots.limit, failure_response: {text: "At most {{ slots.limit }}."}}
      - {type: collect, slot_name: days, response: {text: "Days?"}, validation: {condition: slots.days < 30}}
  show:
    examples: [show it]
    steps:
      - {type: action, action: action_response, args: {image: "{{ customer.picture }}"}}
      - type: collect
        slot_name: sure
        response:
          text: "One.\n\nThis one?"
          image: https://shop.example/2.png
          object: {type: product, id: "P-{{ 1 + 1 }}", title: "{{ customer.title }}"}
"""
ORDERS = [
    {"value": 100231, "label": "Snow boots", "price": 89},
    {"value": 100245, "label": "Down jacket", "synonyms": ["coat"]},
    {"value": 100268, "label": "Rain boots"},
]


@pytest.fixture
def bot():
    bot = BotScene(BOT)
    bot.actions.results["look"] = ActionResult({"orders": ORDERS, "limit": 100})
    return bot


@pytest.mark.parametrize(
    "answer",
    ["Down jacket", "2", "the second one", "the jacket", "jacket please", "it's the jacket order", "my coat", "100245",
     "the down jacket, not the snow boots", "not the rain boots, the jacket"],
)  # fmt: skip
def test_a_choice_from_data_is_picked_by_label_position_part_synonym_or_value(bot, answer):
    bot.talk("help with an order")
    assert bot.last["options"] == ["Snow boots", "Down jacket", "Rain boots"]
    assert bot.talk(answer) == "Take 100245?"


@pytest.mark.parametrize(
    "answer", ["the boots", "not the jacket", "the jacket?", "the red jacket", "the fourth one", "999999", "my order",
               "anything but the jacket", "the other jacket", "maybe the jacket"],
)  # fmt: skip
def test_an_answer_that_names_no_single_choice_is_asked_again(bot, answer):
    assert bot.talk("help with an order", answer).endswith("Which order?")


@pytest.mark.parametrize(
    "correction", ["no, the snow boots", "sorry, I meant 100231", "actually I meant the snow ones"]
)
def test_a_choice_from_data_can_be_corrected(bot, correction):
    assert bot.talk("help with an order", "the jacket", correction).endswith("Take 100231?")


@pytest.mark.parametrize(
    ("objection", "asked"),
    [
        ("no, my other order", "Which order?"),
        ("不是，另一个订单", "Which order?"),
        ("no, the first one", "Take 100245?"),
    ],
)
def test_a_no_that_points_to_another_choice_does_not_end_the_task(bot, objection, asked):
    assert bot.talk("help with an order", "the jacket", objection).endswith(asked)


@pytest.mark.parametrize(
    ("found", "said"), [({}, 'Take "555555"?'), ({"orders": ORDERS}, "Which order?"), ({"orders": []}, "no order")]
)
def test_a_pattern_decides_only_where_there_is_no_list(found, said):
    bot = BotScene(BOT.replace("{label: Order,", "{label: Order, pattern: '[0-9]{6}',"))
    bot.actions.results["look"] = ActionResult(found)
    assert said in bot.talk("help with an order 555555")


@pytest.mark.parametrize(
    ("request_text", "said"),
    [
        ("help with an order", "Take 100268?"),
        ("help with the jacket order", "Take 100245?"),
        ("help with the other order", "Which order?"),
        ("help with an order, not the jacket", "Which order?"),
        ("help with an order for the jacket and snow boots", "Which order?"),
    ],
)
def test_a_choice_named_in_the_request_outranks_a_default(bot, request_text, said):
    ask = "      - {type: collect, slot_name: order,"
    bot.deploy(BOT.replace(ask, "      - {type: set, slots: {order: 100268}}\n" + ask))
    assert bot.talk(request_text).endswith(said)


def test_a_correction_to_a_number_that_is_not_in_the_list_drops_the_old_one(bot):
    bot.deploy(BOT.replace("{label: Order,", "{label: Order, pattern: '[0-9]{6}',"))
    assert bot.talk("help with an order", "2nd") == "Take 100245?"
    assert bot.talk("sorry, it's 555555") == "Sorry, that doesn't look right. | Which order?"


@pytest.mark.parametrize(
    ("answer", "said"), [("just in case", "Which order?"), ("airpods 3", "Which order?"), ("5678", "Take 3?")]
)
def test_a_part_of_a_label_must_be_meant_as_a_name(bot, answer, said):
    labels = enumerate(["Phone case", "AirPods 2", "Savings 5678"], 1)
    bot.actions.results["look"] = ActionResult({"orders": [{"value": n, "label": label} for n, label in labels]})
    assert bot.talk("help with an order", answer).endswith(said)


def test_a_synonym_of_two_choices_picks_neither(bot):
    bot.actions.results["look"] = ActionResult({"orders": [order | {"synonyms": ["gift"]} for order in ORDERS]})
    assert bot.talk("help with an order", "gift").endswith("Which order?")


def test_a_chinese_label_is_named_by_a_part(bot):
    bot.actions.results["look"] = ActionResult(
        {"orders": [{"value": 1, "label": "黑色雪地靴"}, {"value": 2, "label": "黑色羽绒服"}]}
    )
    assert bot.talk("help with an order", "黑色的").endswith("Which order?")
    assert bot.talk("羽绒服那个") == "Take 2?"


@pytest.mark.parametrize(("card", "said"), [("100245", "Take 100245?"), ("555555", "Which order?")])
def test_a_card_must_be_one_of_the_choices(bot, card, said):
    assert bot.talk("help with an order", object={"type": "order", "id": card}).endswith(said)


def test_equal_labels_are_told_apart_and_a_long_list_shows_its_start(bot):
    bot.actions.results["look"] = ActionResult(
        {"orders": [{"value": f"A{n}", "label": "Boots"} for n in range(10, 40)]}
    )
    bot.talk("help with an order")
    assert bot.last["options"] == [f"Boots (A{n})" for n in range(10, 20)]
    assert bot.talk("A39") == 'Take "A39"?'


@pytest.mark.parametrize(
    ("orders", "said"), [([], "no order to choose from"), ("x", "went wrong"), ([{}], "went wrong")]
)
def test_an_empty_or_wrong_list_ends_the_task_with_a_word(bot, orders, said):
    bot.actions.results["look"] = ActionResult({"orders": orders})
    assert said in bot.talk("help with an order")
    assert bot.task is None


@pytest.mark.parametrize("answer", ["Next day", "fast please", "express", "加急"])
def test_a_label_or_synonym_stores_the_value(bot, answer):
    assert "By express." in bot.talk("ship it", answer)


def test_a_short_hidden_value_is_no_wording_and_the_customer_is_shown_the_label(bot):
    assert bot.talk("ship it", "a").endswith("Speed?")
    assert "(speed: Next day)" in bot.talk("cancel", "ship it fast")


def test_an_early_value_is_refused_as_soon_as_its_validation_can_be_worked_out(bot):
    assert bot.talk("lend 500 for 90 days").endswith("for “days” doesn't look right. | Name?")
    assert bot.task["slots"] == {"amount": 500}
    assert bot.talk("@kim") == "At most 100. | Amount?"


def test_a_response_carries_an_image_and_a_card(bot):
    bot.talk("show it", customer={"picture": "https://shop.example/a b.png", "title": "Boots {{ 1 }}"})
    assert [
        (each["content"], each.get("image"), each.get("object")) for each in bot.events("bot_message", True)[1:]
    ] == [
        ("", "https://shop.example/a%20b.png", None),
        ("One.", None, None),
        ("This one?", "https://shop.example/2.png", {"type": "product", "id": "P-2", "title": "Boots {{ 1 }}"}),
    ]


@pytest.mark.parametrize("picture", ["", "javascript:alert(1)", "https://a\nb"])
def test_an_image_that_is_no_web_address_is_left_out(bot, picture):
    assert bot.talk("show it", customer={"picture": picture}).endswith("with that. | One. | This one?")


def test_a_channels_limit_loses_no_image():
    bot = BotScene(BOT, "sms", channels={"sms": {"max_segments": 1}})
    bot.talk("show it", customer={"picture": "https://shop.example/1.png"})
    [body] = bot.recorder.sent
    assert "https://shop.example/1.png" in body["text"]
    assert body["image"] == "https://shop.example/2.png"
