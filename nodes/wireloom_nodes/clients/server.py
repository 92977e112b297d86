"""What all services over HTTP share: several hosts, what each holds, and trying again."""

import asyncio
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import ClassVar, Generic, TypeVar

from wireloom.errors import NodeError, WireloomError, counted
from wireloom.pack import Context
from wireloom.settings import Connection, Limits
from wireloom.slots import Slots
from wireloom_nodes.clients.address import base_url
from wireloom_nodes.clients.host import Dialect, Host, HostDown, Refused
from wireloom_nodes.clients.remembered import Remembered

T = TypeVar("T")
Stock = TypeVar("Stock")

REST_SECONDS = 30
"""How long a host that died is passed over, while there is another."""

FIRST_BACK_OFF_SECONDS = 0.5


class Server(ABC, Generic[Stock]):
    """`Stock` is what one host says it has. `retries` maps an HTTP status to its further tries."""

    dialect: ClassVar[Dialect]
    slots_per_host: ClassVar[int] = 4
    retries: ClassVar[Mapping[int, int]] = {429: 7, 503: 7}

    def __init__(self, connection: Connection, limits: Limits) -> None:
        self.connection, self.limits = connection, limits
        self.hosts = [
            Host(url, connection, limits, self.dialect)
            for url in dict.fromkeys(map(self.locate, connection.hosts or ("",)))
        ]
        limit = connection.limit or self.slots_per_host * len(self.hosts)
        self.slots = Slots(limit, f"the connection '{connection.name}'")
        self._stock = Remembered(self._survey)

    def locate(self, address: str) -> str:
        return base_url(address, self.dialect.usual_port)

    @abstractmethod
    async def take_stock(self, host: Host) -> Stock: ...

    @abstractmethod
    def names(self, stock: Stock) -> Iterable[str]:
        """The models in it."""

    async def _stock_of(self, host: Host) -> Stock | WireloomError:
        host.forget_key()
        try:
            return await self.take_stock(host)
        except WireloomError as error:
            return error
        except (LookupError, TypeError, AttributeError):
            return host.garbled("Its list of models has another shape.")

    async def _survey(self) -> dict[Host, Stock]:
        """What each host that answers has. It fails only if none does."""
        asking = {asyncio.create_task(self._stock_of(host)): host for host in self.hosts}
        pending, errors = set(asking), []
        found: dict[Host, Stock] = {}
        try:
            while pending:
                # Once one has answered, a host that hangs must not hold up the work.
                patience = self.limits.connect_seconds if found else None
                done, pending = await asyncio.wait(
                    pending, timeout=patience, return_when=asyncio.FIRST_COMPLETED
                )
                if not done:
                    break
                for task in done:
                    if isinstance(stock := task.result(), WireloomError):
                        errors.append(stock)
                    else:
                        found[asking[task]] = stock
        finally:
            for task in pending:
                task.cancel()
        if not found:
            raise errors[0]
        return {host: found[host] for host in self.hosts if host in found}

    async def stock_for(self, run: Context) -> dict[Host, Stock]:
        """Never from before this run, so a model replaced between runs is seen to be new."""
        tries = 0
        while True:
            try:
                return await self._stock.get(run.began)
            except Refused as refusal:
                await self._back_off(run, refusal, tries)
                tries += 1

    async def survey_now(self) -> dict[Host, Stock]:
        """For a person who is waiting, so it gives up soon."""
        try:
            async with asyncio.timeout(self.limits.connect_seconds + 1):
                return await self._stock.get(time.monotonic())
        except TimeoutError:
            silent = f"{self.hosts[0].name} does not answer. {self.dialect.remedy}"
            raise HostDown(silent) from None

    def all_names(self, stocks: Mapping[Host, Stock]) -> list[str]:
        return list({name: None for stock in stocks.values() for name in self.names(stock)})

    async def models(self) -> list[str]:
        return self.all_names(await self.survey_now())

    async def check(self) -> str:
        stocks = await self.survey_now()
        up = ", ".join(host.url for host in stocks)
        down = ", ".join(host.url for host in self.hosts if host not in stocks)
        state = f"{counted(len(self.all_names(stocks)), 'model')} at {up}"
        return f"{state}; no answer from {down}" if down else state

    def identity(self, digests: Iterable[str | None]) -> str | None:
        """For the cache. Hosts that hold different weights under one name have none."""
        digest, *others = set(digests)
        urls = sorted(host.url for host in self.hosts)
        return " ".join([*urls, digest]) if digest and not others else None

    async def dispatch(
        self, run: Context, urls: Iterable[str], work: Callable[[Host], Awaitable[T]]
    ) -> T:
        """Do `work` on the least busy of these hosts, and on the next if that one dies."""
        left = [host for host in self.hosts if host.url in urls]
        tries = 0
        while True:
            host = min(left, key=_burden)
            host.active, host.last_used = host.active + 1, time.monotonic()
            try:
                return await work(host)
            except (HostDown, Refused) as error:
                failure = error
            finally:
                host.active -= 1
            if isinstance(failure, Refused) and (failure.status < 500 or len(left) == 1):
                await self._back_off(run, failure, tries)
                tries += 1
                continue
            host.last_down = time.monotonic()
            left.remove(host)
            if not left:
                raise failure
            run.log(f"Moving on to another host: {failure}\n")

    async def _back_off(self, run: Context, refusal: Refused, tries: int) -> None:
        """Wait before the next try, or raise the refusal if there is to be none."""
        if tries >= self.retries.get(refusal.status, 0):
            raise refusal
        seconds, server = refusal.retry_after, self.dialect.title
        if seconds is None:
            seconds = FIRST_BACK_OFF_SECONDS * 2**tries * random.uniform(0.75, 1)
        if not seconds <= self.limits.first_token_seconds:
            asked = f"{server} asks for a wait of {seconds:,.0f} seconds ({refusal.reason})"
            raise NodeError(self.limits.exceeded("first_token_seconds", asked))
        with run.waiting(f"{server} answered {refusal.status}; trying again in {seconds:.1f} s"):
            await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self._stock.close()
        for host in self.hosts:
            await host.close()


def _burden(host: Host) -> tuple[bool, int, float]:
    return host.last_down > time.monotonic() - REST_SECONDS, host.active, host.last_used
