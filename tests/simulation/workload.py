"""What customers and staff do in one schedule."""

from functools import partial

from segue.contracts.api import EventsQuery, HumanMessageRequest, MessageRequest, ModeRequest
from segue.contracts.settings import ChannelSettings, Settings
from segue.conversation.erasure import erase
from segue.conversation.handover import send_human_message, set_mode
from segue.conversation.ingest import accept_message
from segue.conversation.listeners import watch
from segue.conversation.reads import read_events
from segue.http.tokens import TOKEN_LIFE_MS
from tests.simulation.agents import NEED_A_YES
from tests.simulation.cloud import FUNCTION_MS
from tests.simulation.record import SENDER

FALLBACK = "No answer."
# `sms` makes replies split, merge and pack; `chat` shows typing.
CHANNELS = {"sms": ChannelSettings(max_segments=2, max_bytes=28), "chat": ChannelSettings(typing=True)}
# From a burst to a silence that ends the session and a person's hold.
GAPS_MS = (30, 300, 300, 1500, 1500, 5000, 25_000, 200_000)


def settings(world):
    return Settings(
        session_timeout_minutes=0.5,
        human_idle_minutes=1,
        handover_wait_minutes=0.25,
        shared_sender_ids=world.chance(0.5),
        merge_window_ms=world.pick(0, 0, 0, 250, 1500),
        history_messages=world.pick(2, 20),
        fallback_text=FALLBACK,
        channels=CHANNELS,
    )


class People:
    def __init__(self, world, cloud, wordings):
        self.world, self.cloud, self.ports, self.wordings = world, cloud, cloud.ports, wordings
        self.channels = world.pick(
            ["web"], ["web"], ["hook"], ["hook"], ["sms"], ["chat"], ["web", "sms"], ["web", "hook"]
        )
        self._repeatable = []

    def act(self):
        world = self.world
        staff = (self.take_over, self.hand_back, self.write_as_person, self.write_as_person, self.erase)
        # A schedule dwells on a few kinds of deed, so that the same kinds meet.
        deeds = (self.write, self.write, self.write, self.repeat, world.pick(*staff), world.pick(*staff))
        if "yes" in self.wordings and world.chance(0.3):
            self.agree_and_write_again()
        if world.chance(0.2):
            world.cued.append(self.connect)
        elif world.chance(0.4):
            world.spawn(self.connect, after=world.up_to(world.pick(*GAPS_MS)))
        world.spawn(self.write if world.chance(0.85) else world.pick(*staff))
        for _ in range(1 + world.up_to(4)):
            if world.chance(0.3):
                world.cued.append(world.pick(*deeds))
            else:
                world.wait(world.up_to(world.pick(*GAPS_MS)))
                world.spawn(world.pick(*deeds))

    def agree_and_write_again(self):
        """Chance alone would seldom get as far as a confirmation."""
        world, channel = self.world, self.channels[0]
        self.write(world.pick(*NEED_A_YES), channel)
        world.wait(world.pick(100, 4000, 4000))
        self.write("yes", channel)
        world.spawn(self.write, None, channel, after=world.up_to(100))

    def come_back(self):
        """Whatever the bot still owes, it can say only once it has the conversation and the customer speaks."""
        for _ in range(1 + ("outcome refused" in self.world.record.faults) * 2):
            self.hand_back()
            for channel in self.channels:
                self.write("hello", channel)
            self.world.wait(60_000)

    def write(self, wording=None, channel=None):
        world, number = self.world, self.world.new_id()
        wording = wording or world.pick(*self.wordings)
        request = MessageRequest(
            sender_id=SENDER,
            # Every text is unique. A request to go back to the bot must be that word alone, so it differs in its marks.
            text=f"{wording} {'!' * int(number) if wording == 'bot' else number}",
            message_id=f"m{number}" if world.chance(0.7) else None,
            channel=channel or world.pick(*self.channels),
            object={"type": "card", "id": number} if world.chance(0.05) else None,
        )
        self._post("message", lambda ports, request: accept_message(ports, self.cloud, request), request)

    def write_as_person(self):
        world, number = self.world, self.world.new_id()
        request = HumanMessageRequest(
            sender_id=SENDER,
            text=f"Staff note {number}." + world.pick("", f" It is too long for sms {number}."),
            message_id=f"h{number}",
            operator=world.pick("first", "second"),
            channel=world.pick(None, None, *self.channels),
            already_delivered=world.chance(0.1),
        )
        if world.chance(0.15):
            # Some channels echo what staff send, and the user's gateway records the echo.
            echo = request.model_copy(update={"already_delivered": True})
            world.cued.append(partial(self._request, "person", send_human_message, echo))
        self._post("person", send_human_message, request)

    def repeat(self):
        if self._repeatable:
            self.world.pick(*self._repeatable)()

    def take_over(self):
        self._request("mode", set_mode, ModeRequest(sender_id=SENDER, mode="HUMAN_ACTIVE"))
        if self.world.chance(0.4):
            self.world.spawn(self.hand_back, after=self.world.up_to(self.world.pick(*GAPS_MS)))

    def hand_back(self):
        self._request("mode", set_mode, ModeRequest(sender_id=SENDER, mode="BOT_ACTIVE"))

    def connect(self):
        until = self.world.scheduler.now + TOKEN_LIFE_MS
        self._request("watch", lambda ports, until: watch(ports, SENDER, until), until)

    def erase(self):
        self._request("erase", lambda ports, sender: erase(ports, self.cloud.handover_list, sender), SENDER)
        self.read()

    def read(self):
        self._request("read", _read, False)
        self._request("customer read", _read, True)

    def _post(self, kind, use_case, request):
        if request.message_id:
            self._repeatable.append(partial(self._request, kind, use_case, request))
        for _ in range(self.world.pick(1, 3) if request.message_id else 1):
            if not self._request(kind, use_case, request):
                return
            self.world.wait(self.world.up_to(3000))

    def _request(self, kind, use_case, request):
        """Says whether it failed."""

        def handle():
            call = self.world.begin(kind, request)
            call.answer = use_case(self.ports, request)
            call.ended = self.world.scheduler.now
            self.world.note(f"{kind} answers", call.answer)

        return self.world.invoke("api", FUNCTION_MS, handle) is not None


def _read(ports, as_customer):
    return Page(read_events(ports, EventsQuery(sender_id=SENDER), as_customer=as_customer).events)


class Page(list):
    def __str__(self):
        return f"seq {[event['seq'] for event in self]}"
