"""What every job is, and what any job can report. Each feature has its own jobs in its `jobs.py`."""

from typing import Literal, Protocol

import msgspec

from commentary_studio.core.domain.commentary import new_id

Stage = Literal["download", "load", "watch", "write", "speak", "listen", "store", "score", "train", "live"]


class Message(msgspec.Struct, frozen=True, tag=True, kw_only=True):
    job_id: str = msgspec.field(default_factory=new_id)


class Job(Message, frozen=True, kw_only=True):
    """Work for the model worker."""

    urgent: bool = False  # Runs between the steps of a long job instead of after it.


class UrgentJob(Job, frozen=True, kw_only=True):
    urgent: bool = True


class Event(Message, frozen=True):
    """Something that a running job reports."""


class Cancel(Message, frozen=True):
    """Asks the worker to stop the job with this id."""


class Progress(Event, frozen=True):
    stage: Stage
    label: str
    done: float = 0
    total: float = 0  # 0 while unknown.


class Notice(Event, frozen=True):
    text: str
    is_passing: bool = False  # It needs no answer, so the window says it along with the job's outcome.


class Ended(Event, frozen=True):
    error: str | None = None


class Cancelled(BaseException):
    """Stops a cancelled job. It is not an Exception, so that no library's handler swallows it."""


class Report(Protocol):
    """Takes a job's events as they happen. It cancels the job by raising."""

    def __call__(self, event: Event, /) -> None: ...
