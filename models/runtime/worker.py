"""The model worker: jobs in and events out, one JSON line each. It never touches a project."""

import importlib
import os
import threading
import time
from functools import partial
from typing import BinaryIO

from msgspec.structs import replace

from commentary_studio.core.base.errors import show_warnings_with
from commentary_studio.core.base.log import explain
from commentary_studio.core.generation.jobs import CheckJob, GenerateJob, PreloadJob, RewordJob
from commentary_studio.core.jobs.messages import Cancel, Cancelled, Ended, Event, Job, Notice, Progress
from commentary_studio.core.live.jobs import CaptureJob, LiveJob, PlayheadMoved, StopCapture
from commentary_studio.core.recording.jobs import TranscribeJob
from commentary_studio.core.servers.keys import KeysEntered, entered_keys
from commentary_studio.core.sports.jobs import CaptionJob, SpotJob
from commentary_studio.core.worker_protocol import Request, decode_request, encode, job_id_in

# Imported when first needed: a soccer line should not wait for the video models' libraries.
_WORK = {
    GenerateJob: ("pipeline.generation", "generate_lines"),
    PreloadJob: ("pipeline.preloading", "preload"),
    LiveJob: ("pipeline.live", "comment_live"),
    CaptureJob: ("pipeline.live_capture", "comment_on_source"),
    TranscribeJob: ("asr.transcription", "transcribe"),
    CheckJob: ("pipeline.scoring", "check_lines"),
    RewordJob: ("pipeline.rewording", "reword_lines"),
    CaptionJob: ("soccer.commentary", "comment_on_half"),
    SpotJob: ("soccer.broadcast.spotting", "spot_actions"),
}


_INTERRUPTIBLE_STAGES = ("watch", "write", "listen", "live")  # An urgent job may run between these stages' steps.


class Worker:
    def __init__(self, requests: BinaryIO, events: BinaryIO) -> None:
        self._requests = requests
        self._events = events
        self._job_id = ""  # Of the job in hand.
        self._waiting: list[Job] = []
        self._cancelled: set[str] = set()
        self._stopped: set[str] = set()
        self._playhead_moved = PlayheadMoved(0)
        self._last_progress: Progress | None = None
        self._change = threading.Condition()
        self._sending = threading.Lock()  # A capture reports from a thread of its own.

    def serve(self) -> None:
        show_warnings_with(lambda text: self._send(Notice(text, job_id=self._job_id)))
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            with self._change:
                self._change.wait_for(lambda: self._waiting)
                job = self._waiting.pop(0)
            self._job_id = job.job_id
            self._run(job)

    def _listen(self) -> None:
        try:
            for line in self._requests:
                try:
                    self._take(decode_request(line))
                except Exception as error:
                    if not (job_id := job_id_in(line)):
                        raise  # This process then ends, and the window ends every job.
                    self._take(Cancel(job_id=job_id))
                    self._send(Ended(explain(error), job_id=job_id))
        finally:
            os._exit(0)  # The window has gone, even if it was killed: do not go on using its user's processor.

    def _take(self, request: Request) -> None:
        with self._change:
            if isinstance(request, Cancel):
                self._cancelled.add(request.job_id)
            elif isinstance(request, KeysEntered):
                entered_keys.clear()
                entered_keys.update(request.keys)
            elif isinstance(request, StopCapture):
                self._stopped.add(request.job_id)
            elif isinstance(request, PlayheadMoved):
                self._playhead_moved = request
            else:
                self._waiting.append(request)
                self._change.notify()

    def _run(self, job: Job) -> None:
        error = None
        try:
            self._check_cancelled(job)
            module, name = _WORK[type(job)]
            work = getattr(importlib.import_module(f"commentary_studio.models.{module}"), name)
            if isinstance(job, LiveJob):
                work(job, partial(self._report, job), partial(self._playhead, job))
            elif isinstance(job, CaptureJob):
                work(job, partial(self._report, job), lambda: job.job_id in self._stopped)
            else:
                work(job, partial(self._report, job))
        except Cancelled:
            pass
        except Exception as failure:
            error = explain(failure)
        self._cancelled.discard(job.job_id)
        self._stopped.discard(job.job_id)
        self._send(Ended(error, job_id=job.job_id))

    def _report(self, job: Job, event: Event) -> None:
        self._check_cancelled(job)
        self._send(replace(event, job_id=job.job_id))
        is_long = not job.urgent or isinstance(job, LiveJob | CaptureJob)  # These jump the queue, and then stay.
        if isinstance(event, Progress) and event.stage in _INTERRUPTIBLE_STAGES and is_long:
            while urgent := self._take_urgent():
                self._run(urgent)

    def _playhead(self, job: Job) -> int:
        while self._playhead_moved.job_id != job.job_id:
            self._check_cancelled(job)
            time.sleep(0.01)
        return self._playhead_moved.position_ms

    def _take_urgent(self) -> Job | None:
        with self._change:
            job = next((job for job in self._waiting if job.urgent), None)
            if job:
                self._waiting.remove(job)
            return job

    def _check_cancelled(self, job: Job) -> None:
        if job.job_id in self._cancelled:
            raise Cancelled

    def _send(self, event: Event) -> None:
        with self._sending:
            if isinstance(event, Progress):
                if event == self._last_progress:
                    return
                self._last_progress = event
            self._events.write(encode(event))
            self._events.flush()
