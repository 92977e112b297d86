"""A run's register of agents, and what one of them may do while it answers a message.

Each message is answered by a call of its own, with no mailbox and no lock, so no two agents can
wait for each other. Whatever depends on who has appeared so far is a step.
"""

import asyncio
import contextlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, TypedDict

from wireloom.errors import NodeError, suggest
from wireloom.pack import Context, Step
from wireloom.values import Call

MEMBER = "member"
PRELUDE = """
def peers():
    return _host("peers")

def send(name, message):
    return _host("send", name, message)
"""
GIVEN = ("NAME", "peers", "send")
_REAPPEARS_SECONDS = 30


class Member(TypedDict):
    """`born` is the address of its `spawn`. `errand` is that of the call from outside the society
    which led to this one, `hops` messages ago."""

    name: str
    born: str
    society: str
    max_hops: int
    max_calls: int
    seed: int | None
    hops: int
    errand: str


class Register:
    def __init__(self) -> None:
        self.names: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self.spent: Counter[str] = Counter()
        self._agents: dict[str, Call] = {}
        self._joined: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._claimed: defaultdict[str, set[str]] = defaultdict(set)

    def claim(self, society: str, wanted: str) -> str:
        numbered = (f"{wanted} {number}" for number in itertools.count(2))
        taken = self._claimed[society]
        name = next(one for one in itertools.chain([wanted], numbered) if one not in taken)
        taken.add(name)
        return name

    def join(self, member: Member, agent: Call) -> None:
        self._claimed[member["society"]].add(member["name"])
        self.names[member["society"]][member["name"]] = member["born"]
        self._agents[member["born"]] = agent
        self._joined[member["born"]].set()

    async def agent(self, born: str) -> Call | None:
        """On resume, a message can be replayed before its receiver has appeared again."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._joined[born].wait(), _REAPPEARS_SECONDS)
        return self._agents.get(born)


class Visit:
    """One agent answering one message."""

    def __init__(self, run: Context, step: Step, member: Member) -> None:
        self._run, self._step, self._me = run, step, member
        self._errand, self._register = member["errand"] or run.at, run.of_run(Register)
        self._met: dict[str, str] = {}

    def _others(self) -> dict[str, str]:
        me = self._me
        everyone = self._register.names[me["society"]]
        return {name: born for name, born in everyone.items() if name != me["name"]}

    async def _spend(self) -> None:
        self._register.spent[self._errand] += 1

        async def count(_: Step) -> int:
            return self._register.spent[self._errand]

        # A call that failed is not entered again on resume, so the count itself is recorded.
        spent = self._register.spent[self._errand] = await self._run.step("calls", count)
        if spent > self._me["max_calls"]:
            raise NodeError(
                f"this request has used up its {self._me['max_calls']} calls of tools and peers "
                "(max_calls on the spawn node)"
            )

    async def call(self, tool: Call, arguments: Mapping[str, Any]) -> dict[str, Any]:
        await self._spend()
        return await self._step.call(tool, arguments)

    async def peers(self, *_: object) -> list[str]:
        """None once no hop is left, so that `if peers():` ends a chain of messages gently."""

        async def look(_: Step) -> dict[str, str]:
            return dict(sorted(self._others().items()))

        if self._me["hops"] >= self._me["max_hops"]:
            return []
        if not self._met:
            self._met = await self._run.step("peers", look)
        return list(self._met)

    async def send(self, name: object = "", message: object = "", *_: object) -> Any:
        me = self._me
        if name == me["name"]:
            raise NodeError("an agent cannot send a message to itself. Choose one of peers()")
        if me["hops"] >= me["max_hops"]:
            raise NodeError(
                f"this message would be hop {me['hops'] + 1}, and max_hops on the spawn node is "
                f"{me['max_hops']}"
            )
        await self._spend()
        known = await self.peers()
        peer = await self._register.agent(self._met[str(name)]) if name in known else None
        if peer is None:
            hint = suggest(name, known, "There are") or " Choose one of peers()."
            raise NodeError(f"there is no peer {name!r}.{hint}".removesuffix("."))
        theirs = peer.bound[MEMBER]
        member = theirs | {
            "max_hops": min(me["max_hops"], theirs["max_hops"]),
            "max_calls": min(me["max_calls"], theirs["max_calls"]),
            "hops": me["hops"] + 1,
            "errand": self._errand,
        }
        hop = Call(**{**peer.fields(), "bound": {**peer.bound, MEMBER: member}})
        return (await self._step.call(hop, message_for(peer, message))).get("result")


def message_for(agent: Call, message: object) -> dict[str, Any]:
    """A message goes to the first input that is open."""
    ports = [*(agent.inputs or agent.spoken)]
    if not ports:
        raise NodeError(f"'{agent.name}' has no input left for a message.")
    return {ports[0]: message}
