"""All that a run's nodes printed, and their failures, in the order in which it came."""

from wireloom_editor.runs.job import Job
from wireloom_editor.viewers import ValueView

_KEPT, _LINES_AT_ONCE = 2_000_000, 3_000


class RunLog(ValueView):
    def __init__(self) -> None:
        super().__init__()
        self._job: Job | None = None
        self._taken, self._text, self._speaker = 0, "", ""

    def show_job(self, job: Job) -> bool:
        """True if there is more to take in."""
        if job is not self._job:
            self._job, self._taken, self._text, self._speaker = job, 0, "", ""
        parts, lines = [], job.log[self._taken : self._taken + _LINES_AT_ONCE]
        ended = self._text[-1:] in ("", "\n")
        for at, text, failure in lines:
            if not ended and (at != self._speaker or failure):
                parts.append("\n")
                ended = True
            prefix = f"{at or 'run'}{' failed' * failure} │ "
            body = text.removesuffix("\n").replace("\n", f"\n{prefix}")
            parts += [prefix * ended, body, "\n" * text.endswith("\n")]
            self._speaker, ended = at, text.endswith("\n")
        if lines:
            self._taken, self._text = (
                self._taken + len(lines),
                (self._text + "".join(parts))[-_KEPT:],
            )
        if self._text:
            self.show_value(self._text, "log", mode="Code")
        else:
            self.show_message(
                "Nothing was logged. What a proc prints, and any failure, shows here."
            )
        return self._taken < len(job.log)
