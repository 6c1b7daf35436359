"""Every message between the window and the model worker, each sent as one line of JSON."""

import msgspec

from commentary_studio.core.generation.jobs import CheckJob, GenerateJob, LineChecked, PreloadJob, RewordJob
from commentary_studio.core.jobs.lines import LineMade, Started, TimingScored
from commentary_studio.core.jobs.messages import Cancel, Ended, Message, Notice, Progress
from commentary_studio.core.live.jobs import (
    CaptureJob,
    LiveJob,
    PlayheadMoved,
    RecordingEnded,
    SourceMoved,
    StopCapture,
)
from commentary_studio.core.recording.jobs import Listened, TranscribeJob
from commentary_studio.core.servers.keys import KeysEntered
from commentary_studio.core.sports.jobs import CaptionJob, SpotJob, Spotted

_PictureJob = GenerateJob | PreloadJob | CheckJob | RewordJob
_LiveRequest = LiveJob | CaptureJob | PlayheadMoved | StopCapture
_LiveAnswer = SourceMoved | RecordingEnded
Request = _PictureJob | TranscribeJob | CaptionJob | SpotJob | KeysEntered | Cancel | _LiveRequest
Answer = Progress | Started | LineMade | LineChecked | TimingScored | Listened | Spotted | Notice | Ended | _LiveAnswer

decode_request = msgspec.json.Decoder[Request](Request).decode
decode_event = msgspec.json.Decoder[Answer](Answer).decode


def encode(message: Message) -> bytes:
    return msgspec.json.encode(message) + b"\n"


class _Addressed(msgspec.Struct):
    job_id: str


def job_id_in(line: bytes) -> str | None:
    """Whose message this is, for one that cannot be decoded as a whole."""
    try:
        return msgspec.json.decode(line, type=_Addressed).job_id
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None
