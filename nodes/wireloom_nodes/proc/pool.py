"""Where a proc's call goes: its interpreter, and its line for a worker."""

from wireloom.settings import Limits
from wireloom_nodes.proc.environments import Environments
from wireloom_nodes.proc.line import Line
from wireloom_nodes.proc.seats import Seats

_CALLERS_PER_DEPTH = 32


class Pool:
    def __init__(self, limits: Limits) -> None:
        self._limit, self._seats = limits.proc_workers, Seats(limits.proc_workers)
        self._callers: dict[int, Line] = {}
        self.line = Line(self._seats, self._limit)
        self.interpreter = Environments().interpreter
        self.close = self._seats.close

    def line_for_callers(self, depth: int) -> Line:
        """A proc that calls nodes waits only for deeper ones, so lines by depth cannot deadlock."""
        if depth not in self._callers:
            self._callers[depth] = Line(self._seats, max(_CALLERS_PER_DEPTH, self._limit))
        return self._callers[depth]
