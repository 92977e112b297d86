import asyncio
import itertools
import threading

import pytest

from support.graphs import run, watch
from support.image_servers import ScriptedA1111
from support.models import Following, llm, painter
from support.servers import ScriptedOllama, Status
from wireloom import slots
from wireloom.events import Waiting
from wireloom.settings import Connection, save_connection

ITEMS = """
    inputs: {topics: list of text}
    nodes:
      poster: {type: agents.poster, each: [topic], from: {topic: inputs.topics}}
    outputs: {images: poster.image}
    agents:
      poster:
        inputs: {topic: text}
        nodes:
          idea: {type: llm, from: {prompt: inputs.topic}}
          scene: {type: llm, from: {prompt: idea.text}}
          paint: {type: image, with: {width: 8, height: 8}, from: {prompt: scene.text}}
        outputs: {image: paint.image}
"""


class Card:
    """A GPU with room for one model, under both servers. The image server starts loaded."""

    def __init__(self, monkeypatch, device):
        self.holding, self.work = {"image"}, []
        card = self

        class Language(ScriptedOllama):
            def route(self, request, handler):
                if request.path == "/api/ps":
                    return {"models": [{"name": "tiny:latest"}] * ("language" in card.holding)}
                if request.path == "/api/generate" and request.body["keep_alive"] == 0:
                    card.holding.discard("language")
                    return {}
                full = request.path == "/api/chat" and card.use("language")
                return full or super().route(request, handler)

        class Pictures(ScriptedA1111):
            def route(self, request, handler):
                if request.path.endswith("/unload-checkpoint"):
                    card.holding.discard("image")
                full = request.path.endswith("2img") and card.use("image")
                return full or super().route(request, handler)

        self.language, self.pictures = Language(), Pictures()
        for name, kind, server in (
            ("ollama", "ollama", self.language),
            ("images", "a1111", self.pictures),
        ):
            save_connection(Connection(name, kind, (server.url,), device=device))

    def use(self, who):
        if self.holding - {who}:
            return Status(500, "out of memory")
        self.holding.add(who)
        self.work.append(who)
        return None


@pytest.fixture
def card(monkeypatch, tmp_path):
    made = Card(monkeypatch, f"gpu of {tmp_path.name}")
    with made.language, made.pictures:
        yield made


def test_fifty_items_change_hands_at_most_four_times(card):
    assert len(run(ITEMS, topics=[f"topic {n}" for n in range(50)])["images"]) == 50
    assert len(card.work) == 150
    assert len(list(itertools.groupby(card.work))) - 1 <= 4


def test_without_a_shared_device_they_collide(monkeypatch):
    card = Card(monkeypatch, "")
    with card.language, card.pictures:
        assert "out of memory" in watch(ITEMS, topics=["one"]).message


def test_runs_wait_for_each_other_and_a_stopped_wait_unloads_nothing(card):
    gate = threading.Event()
    card.language.say(["thinking", gate])
    writing = Following(llm())
    card.language.wait_until(lambda: card.language.chats)
    painting = Following(painter())
    painting.until(Waiting, lambda event: "its turn on the device" in event.reason)
    painting.stop()
    gate.set()
    assert writing.outputs["text"] == "thinking"
    run(llm())
    assert not card.language.bodies("/api/generate")
    run(painter())
    assert card.holding == {"image"}


def test_comfyui_is_asked_to_free_the_device(card, comfy, tmp_path):
    save_connection(
        Connection("comfyui", "comfyui", (comfy.url,), device=f"gpu of {tmp_path.name}")
    )
    run(llm())
    assert comfy.bodies("/free") == [{"unload_models": True, "free_memory": True}]


def test_a_busy_holder_cannot_starve_the_other_and_a_failed_unload_stops_nobody(monkeypatch):
    monkeypatch.setattr(slots, "TURN_LENGTH", 5)
    monkeypatch.setattr(slots, "LINGER_SECONDS", 0)

    async def refuse():
        raise OSError

    async def main():
        device, order = slots.Device("gpu"), []
        both = {name: slots.Slots(2, name) for name in "ab"}

        async def work(name, times):
            for _ in range(times):
                await both[name].take()
                order.append(name)
                await asyncio.sleep(0)
                both[name].release()

        for name, own in both.items():
            device.add(name, own, refuse)
        await asyncio.gather(work("a", 20), work("a", 20), work("b", 1))
        return "".join(order)

    assert asyncio.run(main()) == "a" * 7 + "b" + "a" * 33
