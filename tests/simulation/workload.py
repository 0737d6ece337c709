"""What customers, staff and the shop's server do in one schedule."""

from functools import partial

from segue.contracts.agent import CHAT_OPENED
from segue.contracts.api import EventsQuery, HumanMessageRequest, MessageRequest, ModeRequest, TriggerRequest
from segue.contracts.errors import Refusal
from segue.contracts.settings import ChannelSettings, Settings
from segue.conversation.erasure import erase
from segue.conversation.handover import send_human_message, set_mode
from segue.conversation.ingest import accept_message, accept_trigger, sign_in
from segue.conversation.listeners import watch
from segue.conversation.reads import read_events
from segue.http.tokens import TOKEN_LIFE_MS
from tests.simulation.agents import NEED_A_YES, TIMEOUT_MS
from tests.simulation.cloud import FUNCTION_MS
from tests.simulation.record import SENDER
from tests.simulation.scheduler import START

FALLBACK = "No answer."
# `sms` makes replies split, merge and pack; `chat` shows typing. The last three are only for streams.
CHANNELS = {
    "sms": ChannelSettings(max_segments=2, max_bytes=28),
    "chat": ChannelSettings(typing=True),
    "one": ChannelSettings(max_segments=1),
    "three": ChannelSettings(max_segments=3),
    "narrow": ChannelSettings(max_bytes=28),
}
# On these, a message need not be one segment.
SHAPED = ("sms", "one", "three", "narrow")
# From a burst to a silence that ends the session and a person's hold.
GAPS_MS = (30, 300, 300, 1500, 1500, 5000, 25_000, 200_000)
# The clock starts at 08:00 on a Friday. At 08:01 one office closes and one opens. The third stays closed.
CLOSING, OPENING, CLOSED = {"fri": "07:00-08:01"}, {"fri": "08:01-18:00"}, {"mon": "09:00-18:00"}
OFFICE_CHANGES_AT = START + 60_000


def settings(world):
    return Settings(
        session_timeout_minutes=0.5,
        human_idle_minutes=1,
        handover_wait_minutes=0.25,
        idle_minutes=world.pick(0.02, 0.1, 0.2) if world.has("nudges") else None,
        office_hours=world.pick(CLOSING, CLOSING, OPENING, CLOSED) if world.has("office") else None,
        shared_sender_ids=world.chance(0.5),
        merge_window_ms=world.pick(0, 0, 0, 250, 1500),
        history_messages=world.pick(2, 20),
        fallback_text=FALLBACK,
        agent_timeout_seconds=TIMEOUT_MS / 1000,
        channels=CHANNELS,
    )


class People:
    def __init__(self, world, cloud):
        self.world, self.cloud, self.ports, self.wordings = world, cloud, cloud.ports, cloud.agent.wordings
        self.channels = world.pick(
            ["web"], ["web"], ["hook"], ["hook"], ["sms"], ["chat"], ["web", "sms"], ["web", "hook"]
        )
        if cloud.agent.streams and world.chance(0.4):
            self.channels = [world.pick("one", "three", "three", "narrow", "narrow")]
        self.speaks_first, self.knows_customers = world.has("triggers"), world.has("customer")
        # The shorter lives end within a schedule.
        self.token_life_ms = world.pick(20_000, 100_000, TOKEN_LIFE_MS)
        self._repeatable = []

    def act(self):
        world = self.world
        staff = (self.take_over, self.hand_back, self.write_as_person, self.write_as_person, self.erase)
        # A schedule dwells on a few kinds of deed, so that the same kinds meet.
        deeds = (self.write, self.write, self.write, self.repeat, world.pick(*staff), world.pick(*staff))
        shop = (self.trigger, self.trigger, self.trigger_and_take_over, self.open_chat) * self.speaks_first
        shop += (self.sign_in, self.sign_in) * self.knows_customers
        deeds += shop
        if self.ports.settings.office_hours:
            world.wait(OFFICE_CHANGES_AT - START - world.up_to(world.pick(300, 5000, 15_000, 30_000)))
        may_come_between = self.speaks_first or self.ports.settings.idle_minutes
        if "why" in self.wordings and world.chance(0.6):
            self.ask_aside()
        elif self.cloud.agent.streams and world.chance(0.6):
            self.meet_a_stream()
        elif "yes" in self.wordings and may_come_between and world.chance(0.5):
            self.agree_late()
        elif "yes" in self.wordings and world.chance(0.3):
            self.agree_and_write_again()
        if world.chance(0.2):
            world.cued.append(self.connect)
        elif world.chance(0.4):
            world.spawn(self.connect, after=world.up_to(world.pick(*GAPS_MS)))
        first = shop if shop and world.chance(0.5) else (self.write,) if world.chance(0.85) else staff
        world.spawn(world.pick(*first))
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

    def meet_a_stream(self):
        """Or leave it alone for longer than it may last."""
        world, channel = self.world, self.channels[0]
        write = partial(self.write, "why" if "why" in self.wordings else "hello", channel)
        write()
        world.wait(self.ports.settings.merge_window_ms + 300 + world.up_to(world.pick(500, 2000)))
        deed = world.pick(write, write, write, self.trigger, self.take_over, self.erase, None, None, None)
        if deed:
            world.spawn(deed)
        world.wait(world.pick(5000, 200_000) if deed else 200_000)

    def ask_aside(self):
        """The yes may come while the fallback's answer holds the question back."""
        world, channel = self.world, self.channels[0]
        self.write(world.pick(*NEED_A_YES), channel)
        world.wait(world.pick(1000, 4000))
        self.write("why", channel)
        world.wait(world.up_to(world.pick(2000, 5000, 20_000)))
        self.write("yes", channel)
        world.wait(world.pick(0, 1000))

    def agree_late(self):
        """A trigger or a nudge may come between the question and its answer."""
        world, channel = self.world, self.channels[0]
        self.write(world.pick(*NEED_A_YES), channel)
        if self.speaks_first:
            self.trigger(world.pick("shipped", "shipped", "offer", None))
        world.wait(world.pick(2000, 10_000, 28_000, 28_000))
        self.write(world.pick("yes", "ok"), channel)
        world.wait(world.pick(0, 1000, 1000))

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
            customer=self._customer() if self.knows_customers and world.chance(0.4) else None,
        )
        self._post("message", self._accept_message, request, request.message_id)

    def trigger(self, name=None):
        """Each trigger names an order of its own."""
        world, number = self.world, self.world.new_id()
        request = TriggerRequest(
            sender_id=SENDER,
            name=name or world.pick(*self.cloud.agent.triggers),
            slots={"order": number},
            channel=world.pick(None, *self.channels, *self.channels),
            trigger_id=f"t{number}" if world.chance(0.7) else None,
        )
        self._post("trigger", self._accept_trigger, request, request.trigger_id)

    def trigger_and_take_over(self):
        self.trigger()
        self.world.wait(self.world.up_to(self.world.pick(100, 1000)))
        self.take_over()

    def open_chat(self):
        request = TriggerRequest(sender_id=SENDER, name=CHAT_OPENED, channel=self.world.pick(*self.channels))
        self._request("greeting", self._accept_trigger, request)

    def sign_in(self):
        token = (self._customer(), self.world.scheduler.now + self.token_life_ms)
        self._request("sign in", lambda ports, token: sign_in(ports, SENDER, *token), token)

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
        self._post("person", send_human_message, request, request.message_id)

    def repeat(self):
        if self._repeatable:
            self.world.pick(*self._repeatable)()

    def take_over(self):
        self._request("mode", set_mode, ModeRequest(sender_id=SENDER, mode="HUMAN_ACTIVE"))
        if self.world.chance(0.4):
            self.world.spawn(self.hand_back, after=self.world.up_to(self.world.pick(*GAPS_MS)))

    def hand_back(self):
        request = ModeRequest(sender_id=SENDER, mode="BOT_ACTIVE", close_tasks=self.world.chance(0.3))
        self._request("mode", set_mode, request)

    def connect(self):
        until = self.world.scheduler.now + TOKEN_LIFE_MS
        self._request("watch", lambda ports, until: watch(ports, SENDER, until), until)

    def erase(self):
        self._request("erase", lambda ports, sender: erase(ports, self.cloud.handover_list, sender), SENDER)
        self.read()

    def read(self):
        self._request("read", _read, False)
        self._request("customer read", _read, True)

    def _customer(self):
        """An empty one signs the customer out."""
        return self.world.pick({"id": 1}, {"id": 1}, {"id": 2}, {"id": 3}, {})

    def _accept_message(self, ports, request):
        return accept_message(ports, self.cloud, request)

    def _accept_trigger(self, ports, request):
        return accept_trigger(ports, self.cloud, request, self.cloud.agent.trigger_names)

    def _post(self, kind, use_case, request, own_id):
        """Only a request with an id of its own is sent again."""
        if own_id:
            self._repeatable.append(partial(self._request, kind, use_case, request))
        for _ in range(self.world.pick(1, 3) if own_id else 1):
            if not self._request(kind, use_case, request):
                return
            self.world.wait(self.world.up_to(3000))

    def _request(self, kind, use_case, request):
        """Says whether it failed."""

        def handle():
            call = self.world.begin(kind, request)
            try:
                call.answer = use_case(self.ports, request)
            except Refusal as refusal:
                call.error = refusal
                raise
            call.ended = self.world.scheduler.now
            self.world.note(f"{kind} answers", call.answer)

        return self.world.invoke("api", FUNCTION_MS, handle) is not None


def _read(ports, as_customer):
    return Page(read_events(ports, EventsQuery(sender_id=SENDER), as_customer=as_customer).events)


class Page(list):
    def __str__(self):
        return f"seq {[event['seq'] for event in self]}"
