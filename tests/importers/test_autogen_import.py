import json

import pytest

from support.foreign import assistant, bring, everything_in, function_tool, part, team
from support.graphs import cli, run
from support.servers import Calling
from wireloom.formats import read_graph
from wireloom.settings import Limits

ROOT = function_tool(
    "root",
    """
    async def square_root(number: float, digits: Optional[int] = 1) -> str:
        return _shown(round(m.sqrt(number), digits))

    def _shown(value):
        return f"about {value}"
    """,
    ["math as m", {"module": "typing", "imports": ["Optional"]}],
)


def most(count):
    return part("MaxMessageTermination", max_messages=count)


def mention(text):
    return part("TextMentionTermination", text=text)


def either(*conditions):
    return part("OrTerminationCondition", conditions=conditions)


def talk(crew):
    """Who said what after the task, on the default model."""
    imported, paths = bring(crew, local=True)
    assert not imported.faults
    return [(one["name"], one["content"]) for one in run(paths["crew"], task="Go.")["messages"][1:]]


@pytest.mark.parametrize(
    ("settings", "turns"),
    [
        ({"ending": most(4)}, 3),
        ({"max_turns": 4}, 4),
        ({"ending": either(most(9), either(mention("tw")))}, 2),
        ({"ending": part("SourceMatchTermination", sources=["bo"])}, 2),
        ({"ending": part("TokenUsageTermination", max_total_token=1)}, 1),
        ({"ending": part("TimeoutTermination", timeout_seconds=1e-9)}, 1),
        ({"ending": part("AndTerminationCondition", conditions=[mention("one"), most(4)])}, 3),
    ],
)
def test_a_round_robin_team_ends_when_the_original_would(ollama, settings, turns):
    said = [("al", "one"), ("bo", "two"), ("al", "three"), ("bo", "four"), ("al", "five")]
    ollama.say(*(text for _, text in said))
    assert talk(team(assistant("al"), assistant("bo"), **settings)) == said[:turns]
    assert "You are al." in ollama.chats[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    "shape",
    [
        {"tools": [ROOT]},
        {"workbench": part("StaticWorkbench", tools=[ROOT])},
        {"workbench": [part("StaticStreamWorkbench", tools=[ROOT])]},
    ],
)
def test_a_function_tool_runs_in_each_of_its_shapes(ollama, shape):
    ollama.install("tiny", capabilities=("completion", "tools"))
    ollama.say([Calling("root", {"number": 2, "digits": 2})], "Done. TERMINATE")
    crew = team(assistant("al", reflect_on_tool_use=False, **shape), ending=mention("TERMINATE"))
    assert talk(crew) == [("al", "about 1.41"), ("al", "Done. TERMINATE")]
    assert ollama.chats[0]["tools"][0]["function"]["description"] == "What root does."


def test_a_selector_chooses_with_the_teams_own_prompt(ollama):
    speakers, chosen = ["al", "bo", "cy"], iter(["cy", "al"])

    def answer(body):
        if "Pick from al, bo, cy {now}" not in body["messages"][-1]["content"]:
            return "words"
        fields = body["format"].get("properties")
        return json.dumps(dict.fromkeys(fields, next(chosen)) if fields else next(chosen))

    ollama.answer = answer
    prompt = "{roles} {history} Pick from {participants} {{now}}"
    crew = team(
        *map(assistant, speakers), kind="SelectorGroupChat", selector_prompt=prompt, max_turns=2
    )
    assert talk(crew) == [("cy", "words"), ("al", "words")]


def test_a_user_proxy_asks_the_person(ollama):
    ollama.say("Shall I?")
    crew = team(assistant("al"), part("UserProxyAgent", name="me"), ending=mention("APPROVE"))
    done = cli("run", bring(crew, local=True)[1]["crew"], "task=Go", "--json", stdin="APPROVE\n")
    assert [one["content"] for one in json.loads(done.stdout)["messages"]] == [
        "Go",
        "Shall I?",
        "APPROVE",
    ]


def test_a_team_can_be_a_participant(ollama):
    ollama.say("a", "b", "c")
    inner = team(assistant("al"), assistant("bo"), max_turns=2, name="pair")
    assert talk(team(inner, assistant("cy"), max_turns=2)) == [("pair", "b"), ("cy", "c")]


def test_model_clients_become_connections_without_their_keys(ollama):
    keys = ["plain-old-key", "Hdr0123456789abc", "mcp0123456789Token", "env-value-secret"]
    client = "OpenAIChatCompletionClient"
    near = part("OllamaChatCompletionClient", model="tiny", host=ollama.url)
    server = {"command": "tool", "args": ["--api-key", keys[2]], "env": {"SHOP": keys[3]}}
    imported, paths = bring(team(
        assistant("hosted"),
        assistant("own", model_client=part(client, model="m", base_url="https://llm.example/v1",
                                           api_key=keys[0], default_headers={"X-Key": keys[1]})),
        assistant("keyless", model_client=part(client, base_url="https://other.example")),
        assistant("near", model_client=near,
                  workbench=[part("McpWorkbench", server_params=server)]),
    ))  # fmt: skip
    assert [(one.name, one.hosts[0], one.key_env) for one in imported.connections] == [
        ("gpt-4o-mini", "https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("openai-llm.example", "https://llm.example/v1", "IMPORTED_API_KEY"),
        ("openai-other.example", "https://other.example", ""),
    ]
    nodes = read_graph(paths["crew"], Limits()).graph.nodes
    assert nodes["near"].values.items() >= {"connection": "ollama", "model": "tiny"}.items()
    assert (nodes["mcp"].values["command"], imported.faults) == ("tool", {})
    assert not [key for key in keys if key in everything_in() + str(imported)]


def test_a_gallery_gives_a_graph_each_and_names_what_has_no_counterpart():
    surfer, swarm = part("MultimodalWebSurfer", name="surfer"), team(assistant("al"), kind="Swarm")
    mixed = team(surfer, assistant("al", handoffs=["surfer"], tools=[part("HttpTool")]),
                 ending=part("FunctionCallTermination"))  # fmt: skip
    shelves = {"tools": [ROOT], "agents": [assistant("al")], "teams": [mixed, swarm]}
    imported, paths = bring({"components": {**shelves, "terminations": [most(3)]}})
    assert (list(paths), list(imported.faults)) == (
        ["crew", "crew_2", "root", "al"],
        ["crew", "crew_2"],
    )
    for word in ("MultimodalWebSurfer", "handoffs", "HttpTool", "FunctionCallTermination"):
        assert word in "".join(imported.faults["crew"])
    assert "Swarm" in imported.faults["crew_2"][0]
    assert "MaxMessageTermination" in imported.notes[0]
    assert run(paths["root"], number=9) == {"result": "about 3.0"}
