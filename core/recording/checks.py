"""The open-domain paper's checks on a recording (section 3.1). There they discard it; here they only warn."""

from collections.abc import Sequence

from commentary_studio.core.domain.commentary import Utterance
from commentary_studio.core.recording.jobs import Listened

_LENGTH = 0.9, 2.0
_SPEECH = 0.3, 1.1
_LEAST_SIGNAL_TO_NOISE_DB = 12  # The paper gives no figure.
_LOUD_NOISE_DB = -45


def sound_warnings(heard: Listened) -> list[str]:
    if not heard.speech_ms:
        if heard.noise_db > _LOUD_NOISE_DB:
            return ["The recording is too noisy: no speech can be made out in it."]
        return ["Nothing was recorded: no speech was found. Check the microphone and its level."]
    if heard.signal_to_noise_db < _LEAST_SIGNAL_TO_NOISE_DB:
        return [f"The recording is too noisy: the voice is {heard.signal_to_noise_db:.0f} dB above the background."]
    return []


def coverage_warnings(length_ms: int, lines: Sequence[Utterance], video_ms: int | None) -> list[str]:
    measures = [("The recording's length is", length_ms, _LENGTH)]
    if lines:
        measures.append(("The length of the speech is", sum(line.end_ms - line.start_ms for line in lines), _SPEECH))
    return [
        f"{subject} {duration_ms / video_ms:.0%} of the video's; the protocol asks for {least:.0%} to {most:.0%}."
        for subject, duration_ms, (least, most) in measures
        if video_ms and not least <= round(duration_ms / video_ms, 2) <= most
    ]
