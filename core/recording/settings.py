"""How takes are recorded and transcribed."""

from dataclasses import dataclass

import msgspec

from commentary_studio.core.catalogue.models import DEFAULT_SPEECH


class RecordingSettings(msgspec.Struct, kw_only=True, frozen=True):
    annotator: str = ""
    microphone: str = ""
    protocol: bool = True
    count_in_seconds: int = 3
    mute_video: bool = True
    latency_ms: int = 0
    transcribe: bool = True


@dataclass(frozen=True, kw_only=True)
class TranscriptionSettings:
    model: str = DEFAULT_SPEECH
    language: str = "auto"
    device: str = "auto"
