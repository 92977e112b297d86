"""The examples with conversations and people, from the command line."""

import email
import json
from pathlib import Path

import pytest

from support.graphs import cli, run
from wireloom.files import bundled


def outputs_of(name, typed):
    done = cli("run", name, "--json", stdin=typed)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_onboarding(ollama):
    who, what = '{"name": "Al", "location": "Oslo"}', '{"topic": "tides"}'
    ollama.say("Hi Al. Where?", who, "Thanks.", what, "A fact.")
    outputs = outputs_of("onboarding", "Al\nOslo\ntides\nBye!\n")
    assert outputs["reader"] == json.loads(who)
    assert "reader: Oslo" in ollama.prompts[1]
    assert ollama.prompts[4].endswith(f"Context:\n{who}\n{what}")
    assert [entry.split(". Tokens")[0] for entry in outputs["report"]] == [
        f"Who: {who}\nModel calls: 2",
        f"What: {what}\nModel calls: 2",
        "Fact: A fact.\nModel calls: 1",
    ]


def test_critique(ollama):
    ollama.say("DRAFT", "STYLE", "SEARCH", "LEGAL", "NOTES", "FINAL")
    assert run(bundled("graphs") / "critique.yaml") == {"post": "FINAL", "notes": "NOTES"}
    assert all(word in ollama.prompts[4] for word in ("DRAFT", "STYLE", "SEARCH", "LEGAL"))
    assert ollama.prompts[5] == "critic: NOTES"
    assert "STYLE" not in str(ollama.chats[5])


@pytest.mark.parametrize(("desk", "approval"), [("support", "yes"), ("sales", "no")])
def test_triage(ollama, desk, approval):
    ollama.say(json.dumps({"choice": desk}), "A draft.")
    outputs = outputs_of("triage", f"Grüße\n{approval}\n")
    assert (outputs["desk"], len(ollama.chats)) == (desk, 2)
    assert f"You work in {desk}" in ollama.chats[1]["messages"][0]["content"]
    sent = [email.message_from_bytes(path.read_bytes()) for path in Path().rglob("*.eml")]
    assert [(one["From"], one.get_payload(decode=True).decode().strip()) for one in sent] == (
        [(f"{desk}@example.com", "Grüße")] if approval == "yes" else []
    )
