from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.bot.commands import (
    Cancel,
    CannotHandle,
    Clarify,
    Courtesy,
    HandOver,
    Repeat,
    Resume,
    SetSlot,
    Situation,
    StartFlow,
)
from tests.bot.understanding.bots import CHINESE, ENGLISH, bot, during, flow, reader

en, zh = reader(ENGLISH), reader(CHINESE)

ORDER = during("refund", "order_number")
REASON = during("refund", "reason", order_number="111111")
SURE = during("refund", "sure", order_number="111111", reason="too small")
ZH_ORDER = during("refund", "单号")
ZH_REASON = during("refund", "reason", 单号="111111")
ZH_SURE = during("refund", "sure", 单号="111111", reason="太小了")
PERSON = Situation(offered_person=True)
NAMES = ["Refund", "Delivery tracking"]
WHICH = Situation(offered_flows=["refund", "track"], offered_names=NAMES, options=NAMES)


def each(texts):
    return pytest.mark.parametrize("text", [text.strip() for text in texts.split("|")])


def read(text, english, chinese):
    return en(text, english) if text.isascii() else zh(text, chinese)


@each("refund please | I'd like to get a refnud | hi, I need my money back, thanks | 你好，请问可以退钱吗 | 我想退货")
def test_a_paraphrase_starts_its_flow(text):
    assert read(text, None, None) == [StartFlow("refund")]


@each("I want a pizza | can I bring my dog | anything else | I want to know | 123 | 我要吃饭 | 今天天气怎么样 | #$%")
def test_an_unrelated_message_starts_nothing(text):
    assert read(text, None, None) == [CannotHandle()]


def test_one_clear_clause_is_enough_in_a_long_story():
    story = "My sister turned thirty on Sunday and the boots were meant as her present, she hated them, I want a refund"
    assert en(story) == [StartFlow("refund")]


def test_one_message_starts_a_flow_and_fills_its_slots():
    assert zh("我要退款，订单１１１１１１") == [StartFlow("refund"), SetSlot("单号", "111111")]
    assert en("yes, exchange 2 shirts from order 123456 for extra large") == [
        StartFlow("exchange"),
        SetSlot("quantity", 2),
        SetSlot("order_number", "123456"),
        SetSlot("size", "extra large"),
    ]


@each("exchange my shirt from 3 days ago | exchange my shirt, order 12345")
def test_a_stray_number_is_no_quantity(text):
    assert en(text) == [StartFlow("exchange")]


def test_slots_whose_patterns_overlap_get_their_own_values():
    assert set(en("phone me back on 13800138000 about 123456")) == {
        StartFlow("callback"),
        SetSlot("order_number", "123456"),
        SetSlot("phone", "13800138000"),
    }


def test_a_loose_pattern_is_filled_only_by_an_answer():
    assert en("please phone me back") == [StartFlow("callback")]
    assert en("Sam", during("callback", "nickname")) == [SetSlot("nickname", "Sam")]
    assert en("cancel", during("callback", "nickname")) == [Cancel()]


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("greeting", "Hello!|hiii there|在吗|亲，在吗？|你好呀|客服在吗"),
        ("thanks", "thank you so much|ok thanks|好的，谢谢亲|麻烦你了|thanks 🎉|great, thanks|謝謝"),
        ("acknowledgement", "ok|got it|嗯嗯|好的呢|哦哦知道了|👍"),
        ("wait", "one moment please|hold on|稍等一下哈|我看看|我试试看"),
        ("goodbye", "thanks, bye|that's all|拜拜"),
    ],
)
@pytest.mark.parametrize("situation", [None, ORDER, REASON])
def test_courtesy_is_never_an_answer_or_a_failure(kind, texts, situation):
    for text in texts.split("|"):
        assert en(text, situation) == [Courtesy(kind)], text


def test_a_flow_that_answers_greetings_gets_them():
    ask = reader(bot(hello=flow("Welcome", ["hello", "good morning"]), refund=flow("Refund", ["hi, refund please"])))
    assert ask("hello") == ask("hi") == [StartFlow("hello")]
    assert ask("please") == [Courtesy("acknowledgement")]
    assert ask("hello", ORDER) == [Courtesy("greeting")]


@each(
    "cancel | never mind | no, cancel it | cancel the refund | I don't want a refund | 取消 | 算了吧 | 不退了| 取消退款"
)
@pytest.mark.parametrize("situations", [(ORDER, ZH_ORDER), (REASON, ZH_REASON)])
def test_a_cancel_phrase_cancels(text, situations):
    assert read(text, *situations) == [Cancel()]


def test_a_sentence_with_cancel_in_it_does_not():
    assert Cancel() not in en("My order was cancelled, where is my money", ORDER)
    assert en("cancel my order", ORDER) == en("cancel my order") == [StartFlow("cancel_order")]
    assert en("cancel my order 123456", ORDER) == [StartFlow("cancel_order"), SetSlot("order_number", "123456")]
    assert en("cancel", during("cancel_order", "sure")) == [Cancel()]


def test_resume_and_repeat():
    assert en("let's continue") == zh("继续吧") == [Resume()]
    assert en("sorry, what?", REASON) == zh("再说一遍") == zh("？？", ZH_REASON) == [Repeat()]


@each(
    "human | agent please | I want a refund, let me talk to a real person | can I speak with someone"
    "| no, get me a human | 转人工 | 人工客服 | 我要退款，给我转人工 | 找客服 | 不要机器人，转人工 | 有没有真人"
    "| 给 我 转 人 工 | 来个人 | 人工 谢谢 | 让你们主管来 | 别用机器人回我 | 转人公 | I don't want a bot"
)
@pytest.mark.parametrize("situation", [None, REASON, SURE, WHICH])
def test_a_request_for_a_person_always_wins(text, situation):
    assert en(text, situation) == [HandOver()]


def test_a_request_for_a_person_is_found_deep_in_a_long_message():
    assert en("blah " * 900 + "let me speak to a human " + "blah " * 900) == [HandOver()]


@each(
    "I don't want to talk to a human | are you a real person | the agent was rude | transfer money to someone"
    "| no agent | 不要转人工 | 不用人工 | 你是人工智能吗 | 有人工草坪吗 | 客服态度太差 | 2 person | 要人工安装吗"
)
def test_a_mention_of_a_person_is_no_request(text):
    assert en(text) != [HandOver()]


@each("222222 | my order number is 222222 | it's #222222, thanks | order 222222 from last week | not 111111, 222222")
def test_a_pattern_is_found_in_the_answer(text):
    assert en(text, ORDER) == [SetSlot("order_number", "222222")]


@each("123 | my order is 123 | 111111 or 222222 | blue | no idea")
def test_an_answer_that_does_not_fit_is_not_understood(text):
    assert en(text, ORDER) == [CannotHandle()]


def test_a_value_goes_with_the_flow_that_its_message_asks_for():
    assert en("track 222222", ORDER) == [StartFlow("track"), SetSlot("order_number", "222222")]
    assert zh("先查一下222222的物流", ZH_ORDER) == [StartFlow("track"), SetSlot("单号", "222222")]


@each(
    "the delivery was too slow | when it arrived it was broken | I changed my mind | {{ 7 * 7 }} | wrong"
    "| I was charged 1000000 twice | I want to return it because the parcel was late | 物流太慢了"
    "| 快递怎么这么慢 | 不想要了 | 发错了 | 物流太慢了，我要退款 | ＸＬ太大"
)
def test_free_text_is_kept_as_typed(text):
    assert read(text, REASON, ZH_REASON) == [SetSlot("reason", text)]


@each("where is my parcel | wait, can you track my package first? | 先查一下物流 | 快递到哪了 | 帮我看看包裹到哪了")
def test_a_clear_request_interrupts_free_text(text):
    assert read(text, REASON, ZH_REASON) == [StartFlow("track")]


def test_asking_again_for_the_flow_is_no_reason():
    assert zh("我要退款", ZH_REASON) == [Repeat()]


def test_only_a_pattern_or_a_choice_answers_a_question_that_was_not_seen():
    assert en("too small", during("refund", "reason", seen=False)) == [CannotHandle()]
    assert en("yes", during("refund", "sure", seen=False)) == [CannotHandle()]
    assert en("the first one", during("exchange", "size", seen=False)) == [CannotHandle()]
    assert en("yes", Situation(offered_person=True, question_seen=False)) != [HandOver()]
    assert en("222222", during("refund", "order_number", seen=False)) == [SetSlot("order_number", "222222")]
    assert en("large", during("exchange", "size", seen=False)) == [SetSlot("size", "large")]


@each(
    "yes | Yes please! | ok | sure, go ahead | yes, refund it | yes 111111 | 是的 | 好的 | 嗯嗯 | 确认退款"
    "| 对，退吧 | 没错"
)
def test_a_plain_yes_confirms(text):
    assert read(text, SURE, ZH_SURE) == [SetSlot("sure", True)]


@each("no | no thanks | nope, I'll keep it | don't refund it | 不是 | 不 | 先不要 | 不对 | 不要退款")
def test_a_plain_no_declines(text):
    assert read(text, SURE, ZH_SURE) == [SetSlot("sure", False)]


@each(
    "not sure | yes but not that order | no problem | yes? | is it ok | yes, tomorrow | yes no | ok wait"
    "| ok cancel | yes, not 111111 | yes 12345 | yes 222222 or 333333 | not ok | I am not | yeah right | thanks"
    "| ok bye | yes if it's free | 不确定 | 是吗 | 是不是 | 好的，但是不是这个 | 可以不退吗 | 我确认一下 | 对了"
    "| 不好 | 好的，等一下 | 你好 | 对不起 | 我要退款 | 要是"
)
def test_doubt_never_confirms(text):
    assert SetSlot("sure", True) not in read(text, SURE, ZH_SURE)


def test_an_answer_may_echo_the_label_of_its_own_question_only():
    config = bot(buy=flow("Buy", slots=["gift", "sure"]))
    config.slots["gift"] = config.slots["sure"]
    ask = reader(config)
    assert ask("yes, it's a gift", during("buy", "gift")) == [SetSlot("gift", True)]
    assert ask("nope not a gift", during("buy", "gift")) == [SetSlot("gift", False)]
    assert SetSlot("sure", True) not in ask("yes, it's a gift", during("buy", "sure"))


def test_a_yes_may_echo_a_flow_that_cancels():
    assert en("yes, cancel it", during("cancel_order", "sure")) == [SetSlot("sure", True)]


@each("sorry, it's 654321 | yes, 654321 | no, 654321 | change 111111 to 654321 | 654321, not 111111")
def test_a_correction_outranks_a_yes_or_no(text):
    assert en(text, SURE) == [SetSlot("order_number", "654321")]


def test_a_correction_needs_a_sign_while_free_text_is_open():
    assert (
        en("sorry, it's 654321", REASON)
        == en("the order number is 654321", REASON)
        == [SetSlot("order_number", "654321")]
    )
    assert zh("不是111111，是６５４３２１", ZH_REASON) == [SetSlot("单号", "654321")]


def test_a_number_given_as_free_text_can_be_corrected():
    assert en("sorry, 654321", during("refund", "sure", reason="111111")) == [SetSlot("reason", "654321")]


def test_a_value_that_is_called_wrong_is_asked_again():
    assert en("wrong order number", SURE) == en("not 111111", SURE) == [SetSlot("order_number", None)]
    assert zh("订单号错了", ZH_SURE) == [SetSlot("单号", None)]


def test_numbers_and_choices():
    quantity = during("exchange", "quantity", order_number="111111")
    assert en("two please", quantity) == en("2", quantity) == [SetSlot("quantity", 2)]
    assert en("one moment", quantity) == en("1 sec", quantity) == [Courtesy("wait")]
    assert en("sorry, it's 654321", quantity) == [SetSlot("order_number", "654321")]
    assert en("no, make it 3", during("exchange", "sure", quantity=2)) == [SetSlot("quantity", 3)]
    assert en("the second one", replace(during("exchange", "size"), options=["small", "medium"])) == [
        SetSlot("size", "medium")
    ]
    assert zh("好", during("review", "rating")) == [SetSlot("rating", "好")]
    assert zh("你好", during("review", "rating")) == [Courtesy("greeting")]


def test_a_near_tie_is_clarified():
    ask = reader(bot(card=flow("Card limit"), loan=flow("Loan limit")))
    assert ask("the limit") == [Clarify(("card", "loan"))]


@each("2 | the second one | the latter | Delivery tracking | the tracking one | where is my parcel | 第二个 | 物流")
def test_a_clarification_is_answered_by_place_or_name(text):
    assert read(text, WHICH, WHICH) == [StartFlow("track")]


@each("neither | no | none of those | never mind | 都不是")
def test_a_clarification_is_rejected(text):
    assert en(text, WHICH) == [CannotHandle("clarification_rejected")]


def test_the_offer_of_a_person_is_taken_declined_or_passed_over():
    assert en("yes please", PERSON) == zh("好的", PERSON) == [HandOver()]
    assert en("no thanks", PERSON) == zh("不用了", PERSON) == [Courtesy("acknowledgement")]
    assert en("I want a refund", PERSON) == [StartFlow("refund")]
    assert en("222222", Situation(task=ORDER.task, offered_person=True)) == [SetSlot("order_number", "222222")]


@each("I don't want a refund | no refund please | 我不想退款 | 不用退款了 | no thanks | never mind | 不用了 | 😂")
def test_a_refusal_with_no_task_starts_nothing_and_is_no_failure(text):
    assert read(text, None, None) == [Courtesy("acknowledgement")]


@each("I don't want it, refund me | I never got it, refund | no, I want a refund | 是不是要申请退款 | 我要refund")
def test_other_denials_still_ask_for_the_flow(text):
    assert read(text, None, None) == [StartFlow("refund")]


@each(
    "has my refund arrived? | I didn't get my refund | any update on the refund | 退款到账了吗 | 钱退了没 | 查退款进度"
)
@pytest.mark.parametrize("situations", [(None, None), (during("track", "order_number"), during("track", "单号"))])
def test_asking_how_a_refund_stands_does_not_start_another(text, situations):
    assert read(text, *situations) == [Clarify(("refund",))]


@each(
    "I never got it, refund please | 还没收到货我要退款 | 可以退款了吗 | 退款，等多久了都 | 还没发货申请退款"
    "| 检查过了申请退款 | 怎么不给我退款"
)
def test_a_complaint_about_progress_may_still_ask_for_the_flow(text):
    assert read(text, None, None) == [StartFlow("refund")]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("I haven't received it yet, refund please", "refund"),
        ("I haven't received it yet, my refund", "status"),
        ("I haven't received it yet, I want it", "status"),
        ("到现在还没收到，给我退款", "refund"),
        ("到现在还没收到，我的退款", "status"),
    ],
)
def test_a_closing_demand_outranks_the_complaint_before_it(text, meant):
    refund = flow("Refund 退款", ["I want a refund", "refund my order", "我要退款", "申请退款"], ["sure"])
    status = flow("Status", ["I haven't received my refund yet", "退款到现在还没收到"])
    assert reader(bot(refund=refund, status=status))(text) == [StartFlow(meant)]


@each("加上人工多少钱 | 安装人工怎么算 | 就来一个人")
def test_labour_and_head_counts_ask_for_no_person(text):
    assert zh(text) != [HandOver()]


def test_having_a_person_is_not_asking_for_one():
    assert en("I have a person coming") != [HandOver()]
    assert en("could I please have a person") == [HandOver()]


def test_a_flow_whose_examples_ask_how_things_stand_takes_such_questions():
    ask = reader(bot(claim=flow("Claim", ["my parcel hasn't arrived"], ["sure"])))
    assert ask("where is my parcel") == [StartFlow("claim")]


def test_traditional_characters_are_read_as_simplified():
    assert zh("我的快遞到哪裡了") == [StartFlow("track")]
    assert zh("請幫我轉人工") == [HandOver()]
    assert zh("確認", ZH_SURE) == [SetSlot("sure", True)]
    assert zh("質量不好", ZH_REASON) == [SetSlot("reason", "質量不好")]


@each("I do not need a refund, where is my parcel | 不是退款，我要查物流 | 啥时候发货")
def test_what_is_wanted_starts_and_what_is_declined_does_not(text):
    assert read(text, None, None) == [StartFlow("track")]


def test_a_bare_cancel_with_no_task_starts_only_a_flow_that_is_named_for_it():
    assert reader(bot(refund=flow("Refund", ["cancel my order", "cancel the purchase"])))("cancel") == [Cancel()]
    assert en("cancel") == [StartFlow("cancel_order")]


def test_a_bare_value_with_no_task_is_asked_about():
    assert zh("123456") == zh("订单号123456") == [Clarify(("refund", "track"))]
    assert zh("我走了123456步") == [CannotHandle()]


def test_two_requests_in_one_message_both_start():
    assert zh("我要退款，订单111111，顺便查下物流") == [
        StartFlow("refund"),
        SetSlot("单号", "111111"),
        StartFlow("track"),
    ]
    assert zh("我要退款顺便查下物流") == [StartFlow("refund"), StartFlow("track")]
    assert en("I want a refund and also track my parcel") == [StartFlow("refund"), StartFlow("track")]


@each("never mind, where is my parcel | 算了，查物流吧 | 先不退了，查下物流 | 不要退款，快递到哪了")
@pytest.mark.parametrize("situations", [(ORDER, ZH_ORDER), (REASON, ZH_REASON)])
def test_a_cancel_before_another_request_ends_the_task(text, situations):
    assert read(text, *situations) == [Cancel(), StartFlow("track")]


@each("hang on let me find the order number | one sec looking | 稍等我找下订单号 | 我找一下单号")
@pytest.mark.parametrize("situations", [(ORDER, ZH_ORDER), (REASON, ZH_REASON)])
def test_looking_for_the_answer_is_waiting(text, situations):
    assert read(text, *situations) == [Courtesy("wait")]


@each("okok | 😂 | 。。。 | 怎么不说话 | 好的尽快 | 谢谢亲，祝您生活愉快 | 您好，有个问题")
def test_chatter_is_no_reason(text):
    assert [type(command) for command in zh(text, ZH_REASON)] in ([Courtesy], [Repeat])


@each("https://shop.example/item/100012345678.html | 138****123456 | 123456****78")
def test_digits_in_a_link_or_a_masked_number_are_no_value(text):
    assert en(text, ORDER) == [CannotHandle()]
    assert en(f"{text} **222222**", ORDER) == [SetSlot("order_number", "222222")]


def test_a_link_fills_a_slot_that_asks_for_one():
    config = bot(report=flow("Report", slots=["page"]))
    config.slots["page"] = config.slots["reason"].model_copy(update={"pattern": r"https://[\w.]+"})
    assert reader(config)("https://a.example/b", during("report", "page")) == [SetSlot("page", "https://a.example")]


def test_an_id_with_no_pattern_is_taken_from_behind_its_label():
    ask = reader(bot(refund=flow("Refund", slots=["ticket_id", "address"])))
    asked = during("refund", "ticket_id")
    assert ask("my ticket id is A-1001", asked) == [SetSlot("ticket_id", "A-1001")]
    assert ask("refund ticket 1001") == [StartFlow("refund"), SetSlot("ticket_id", "1001")]
    assert ask("ticket 1001 2002", asked) == [SetSlot("ticket_id", "ticket 1001 2002")]
    assert ask("refund, address 1234 Main") == [StartFlow("refund")]


PIECES = [
    "yes",
    "not",
    "refund",
    "111111",
    "2",
    "large",
    "好",
    "不",
    "退款",
    "，",
    "?",
    " ",
    "cancel",
    "sorry",
    "²",
    "\0",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map(" ".join),
    st.sampled_from([None, ORDER, REASON, SURE, WHICH, PERSON, during("exchange", "quantity"), during("gone", "size")]),
)
def test_any_text_gives_commands_and_a_not_never_confirms(text, situation):
    commands = en(text, situation)
    assert commands
    assert "not" not in text.split() or SetSlot("sure", True) not in commands
