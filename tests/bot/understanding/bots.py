"""A small shop in both languages, and the situations that its conversations reach."""

from segue.bot.commands import Situation
from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.understanding.builtin import Understanding
from segue.bot.understanding.matcher import Matcher
from segue.contracts.dialogue import TaskContext
from tests.support.encoders import multilingual

SLOTS = {
    "order_number": {"pattern": r"\d{6,}", "label": "Order number"},
    "单号": {"pattern": r"\d{6,}", "label": "订单号"},
    "phone": {"pattern": r"^1\d{10}$"},
    "reason": {},
    "nickname": {"pattern": r"^.{2,20}$"},
    "sure": {"type": "boolean"},
    "size": {"type": "choice", "choices": ["small", "medium", "large", "extra large"]},
    "rating": {"type": "choice", "choices": ["好", "一般", "差"]},
    "quantity": {"type": "integer"},
}


def flow(name, examples=(), slots=(), description=None):
    steps = [{"id": slot, "type": "collect", "slot_name": slot, "response": {"text": "?"}} for slot in slots]
    return {"name": name, "description": description, "examples": list(examples), "steps": steps}


def bot(**flows):
    return FlowConfig.model_validate({"slots": SLOTS, "flows": flows})


def understanding(config):
    return Understanding(config, Matcher.train(config, multilingual()), HelpCentre.index([]))


def reader(config):
    understand = understanding(config).understand
    return lambda text, situation=None: understand(text, situation or Situation())


def during(flow_id, asking, *, seen=True, **slots):
    task = TaskContext(flow_id=flow_id, slots=slots)
    return Situation(task=task, asking=asking, answered=list(slots), question_seen=seen)


ENGLISH = bot(
    refund=flow(
        "Refund", ["I want a refund", "can I return this", "give me my money back"], ["order_number", "reason", "sure"]
    ),
    track=flow("Delivery tracking", ["where is my parcel", "track my order", "when will it arrive"], ["order_number"]),
    cancel_order=flow("Cancel an order", ["cancel my order", "I ordered by mistake"], ["order_number", "sure"]),
    exchange=flow(
        "Exchange", ["exchange my shirt", "swap it for another size"], ["order_number", "size", "quantity", "sure"]
    ),
    callback=flow("Call back", ["please phone me back"], ["order_number", "phone", "nickname"]),
    system_completed=flow("Anything else", ["anything else"]),
)
CHINESE = bot(
    refund=flow("退款申请", ["我要退款", "申请退款", "想把钱退回来"], ["单号", "reason", "sure"]),
    track=flow("物流查询", ["查一下物流", "快递到哪了", "包裹什么时候到"], ["单号"]),
    review=flow("评价", ["我要评价"], ["rating", "quantity"]),
)
