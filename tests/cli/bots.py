"""Writes small bots, and runs `segue` on them."""

import os
import subprocess
import sys

FLOWS = """\
slots:
  order_number: {pattern: '\\d{6}'}
  sure: {type: boolean}
flows:
  refund:
    name: Refund
    examples: [I want a refund]
    steps:
      - {id: start, type: start, next: ask}
      - {id: ask, type: collect, slot_name: order_number, response: {text: "Which order?"}, next: find}
      - {id: find, type: action, action: find_order, next: confirm}
      - id: confirm
        type: collect
        slot_name: sure
        response: {text: "Refund {{ slots.item }}?"}
        next:
          - {if: slots.sure, then: pay}
          - {else: end}
      - {id: pay, type: action, action: pay_back, next: done}
      - {id: done, type: action, action: action_response, args: {text: "Paid.\\n\\nSee {{ slots.ticket }}."}, next: end}
      - {id: end, type: end}
  hours:
    examples: [when are you open]
    steps:
      - {id: go, type: start, next: say}
      - {id: say, type: action, action: action_response, args: {text: "A.\\n\\nB.\\n\\nC.", delay_after: 0}, next: stop}
      - {id: stop, type: end}
"""
DELIVERY = """\
slots:
  day: {type: date}
  tip: {type: money}
flows:
  delivery:
    examples: [book a delivery, "deliver it {day}"]
    steps:
      - {id: start, type: start, next: day}
      - {id: day, type: collect, slot_name: day, response: {text: "Which day?"}, next: tip}
      - {id: tip, type: collect, slot_name: tip, response: {text: "Any tip for {{ slots.day }}?"}, next: sure}
      - {id: sure, type: collect, slot_name: sure, response: {text: "Tip {{ slots.tip.amount }}?"}, next: end}
      - {id: end, type: end}
"""
IN_SHANGHAI = {"flow_config/delivery.yml": DELIVERY, "bot.yml": "timezone: Asia/Shanghai"}
SHOP = """\
slots:
  nickname: {scope: session, pattern: '[A-Z][a-z]+'}
flows:
  system_chat_opened:
    steps: [{type: action, action: action_response, args: {text: "Welcome, {{ customer.name or 'guest' }}."}}]
  system_idle:
    steps: [{type: action, action: action_response, args: {text: "Still there?"}}]
  shipped:
    internal: true
    steps:
      - type: action
        action: action_response
        args:
          text: "Parcel {{ slots.parcel }} has left.\\n\\nEnjoy."
          image: https://shop.example/van.png
          object: {type: parcel, id: "{{ slots.parcel }}", title: Boots, attributes: {kilos: 2}}
  points:
    examples: [show my loyalty points]
    if: customer.level and customer.level > 1
    steps:
      - {type: call, flow: introduce}
      - {type: set, slots: {points: "{{ customer.level * 100 }}"}}
      - {type: action, action: action_response, args: {text: "{{ slots.nickname }} has {{ slots.points }}."}}
  introduce:
    steps: [{type: collect, slot_name: nickname, response: {text: "Your name?"}}]
"""
SPEAKS_FIRST = {"flow_config/shop.yml": SHOP, "bot.yml": "idle_minutes: 2"}
ACTIONS = """\
from pathlib import Path

from segue import action


@action(read_only=True)
def find_order(call):
    return {"item": "boots"}


@action
def pay_back(call):
    Path(__file__).with_name("paid").touch()
    return {"ticket": "R-1"}
"""


def write_bot(folder, files=None):
    """The bot above, with `files` added or replaced. None leaves a file out."""
    for name, content in ({"flow_config/flows.yml": FLOWS, "actions.py": ACTIONS} | (files or {})).items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def edited(old, new):
    assert FLOWS.count(old) == 1
    return {"flow_config/flows.yml": FLOWS.replace(old, new)}


def command(*words):
    return [sys.executable, "-c", "from segue_cli.main import main; raise SystemExit(main())", *map(str, words)]


def run(*words, stdin="", env=None):
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    done = subprocess.run(command(*words), input=data, capture_output=True, env=os.environ | (env or {}), timeout=60)
    return done.returncode, done.stdout.decode(), done.stderr.decode()
