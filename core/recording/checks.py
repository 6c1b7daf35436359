"""The open-domain paper's checks on a recording (section 3.1). There they discard it; here they only warn."""

from collections.abc import Sequence

from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.origin import Origin, origin_of, with_origin
from commentary_studio.core.recording.jobs import Listened

# These are the least and the most that the paper allows, as shares of the video's length.
_LENGTH_LIMITS = (0.9, 2.0)
_SPEECH_LIMITS = (0.3, 1.1)
_LEAST_SIGNAL_TO_NOISE_DB = 12  # The paper gives no figure.
_LOUD_NOISE_DB = -45


def with_findings(track: Track, heard: Listened, coverage: Sequence[str]) -> Track:
    """Stores the language that was heard, and the warnings about the sound and about its `coverage` of the video."""
    language = heard.language or origin_of(track).language or ""
    return with_origin(track, Origin(language=language, warnings=(*sound_warnings(heard), *coverage)))


def sound_warnings(heard: Listened) -> list[str]:
    if not heard.speech_ms:
        if heard.noise_db > _LOUD_NOISE_DB:
            return ["The recording is too noisy: no speech can be made out in it."]
        return ["Nothing was recorded: no speech was found. Check the microphone and its level."]
    if heard.signal_to_noise_db < _LEAST_SIGNAL_TO_NOISE_DB:
        return [f"The recording is too noisy: the voice is {heard.signal_to_noise_db:.0f} dB above the background."]
    return []


def coverage_warnings(length_ms: int, lines: Sequence[Utterance], video_ms: int | None) -> list[str]:
    if not video_ms:
        return []
    warnings = _share_warnings("The recording's length", length_ms / video_ms, _LENGTH_LIMITS)
    if lines:
        speech_ms = sum(line.end_ms - line.start_ms for line in lines)
        warnings += _share_warnings("The length of the speech", speech_ms / video_ms, _SPEECH_LIMITS)
    return warnings


def _share_warnings(subject: str, share: float, limits: tuple[float, float]) -> list[str]:
    least, most = limits
    if least <= round(share, 2) <= most:
        return []
    return [f"{subject} is {share:.0%} of the video's; the protocol asks for {least:.0%} to {most:.0%}."]
