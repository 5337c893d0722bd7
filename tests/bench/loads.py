"""What one agent, message or document can cost the others."""

import time
import timeit

import psutil
from fpdf import FPDF

from exf_weixin.engine.conversations.mentions import Names, address, named_in
from tests.bench import rig
from tests.bench.rig import ratio, size, within
from tests.support.bridge import until
from tests.support.fakes.model import FakeModel
from tests.support.kit import script

_NOISY = """
import base64, os
if text == "flood":
    for _ in range(200_000):
        speak(session, "word " * 20)
if text == "pictures":
    data = base64.b64encode(os.urandom(4 * 2**20)).decode()
    for _ in range(150):
        update(session, "agent_message_chunk", content={"type": "image", "mimeType": "image/png", "data": data})
"""


def flood():
    for prompt, what in (("flood", "200,000 chunks of text"), ("pictures", "150 pictures of 4 MiB")):
        growth, slowest = _during_a_noisy_turn(prompt)
        yield size(f"Growth during {what}", growth, 100)
        yield within(f"Slowest answer in another lane, {what}", slowest, 100)


def _during_a_noisy_turn(prompt):
    with rig.running_bridge(lambda bridge: script(bridge, _NOISY)) as bridge:
        bridge.exchange("@dev hi")
        return rig.during(
            bridge, lambda: bridge.wechat.say(f"@dev {prompt}"), lambda: any(b.data for b in bridge.wechat.bubbles)
        )


def growth():
    def mentions(count):
        text, names = "@项项 " * count + "hi", Names([("项项", "x")])
        return min(timeit.repeat(lambda: (address(text, names), named_in(text, names)), number=1, repeat=5)) * 1000

    def attachments(count):
        with rig.running_bridge() as bridge:
            bridge.wechat.say_file("first.txt", b"loads the cipher")
            bridge.exchange("@项项 hi")
            before = sum(psutil.Process(bridge.daemon.pid).cpu_times()[:2])
            for number in range(count):
                bridge.wechat.say_file(f"{number}.txt", str(number).encode())
            bridge.wechat.say("@项项 these")
            until(lambda: len(bridge.exflower.calls) == 2, "the prompt", 120)
            return (sum(psutil.Process(bridge.daemon.pid).cpu_times()[:2]) - before) * 1000

    yield ratio("CPU for 1 MB of mentions, to 100 kB", mentions(125_000), mentions(12_500), 12)
    yield ratio("CPU for 1,000 attachments, to 100", attachments(1000), attachments(100), 12)


def document():
    pdf = FPDF()
    pdf.set_font("helvetica", size=10)
    for page in range(200):
        pdf.add_page()
        pdf.multi_cell(0, 5, f"Page {page}. " + "The quarter went as planned. " * 30)

    def send():
        began.append(time.perf_counter())
        bridge.wechat.say_file("report.pdf", bytes(pdf.output()))
        bridge.wechat.say("@m sum it up")

    with FakeModel() as model, rig.running_bridge() as bridge:
        bridge.add_agent("m", kind="openai", baseUrl=model.base_url, model="fake")
        began = []
        _, slowest = rig.during(bridge, send, lambda: "Page 199" in str(model.requests))
        yield within("Reading a PDF of 200 pages", (time.perf_counter() - began[0]) * 1000, 10_000)
        yield within("Slowest answer in another lane meanwhile", slowest, 100)


MEASURES = (flood, growth, document)
