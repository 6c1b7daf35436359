"""Voices, and exporting a voiced video."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from commentary_studio.app.features.speak.dialogs import PronunciationDialog, VoiceDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs, FileKind
from commentary_studio.app.services.jobs import Jobs
from commentary_studio.app.services.speech import Speech
from commentary_studio.core.base.files import refuse_overwriting
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.tts.muxing import VIDEO_OUTPUTS
from commentary_studio.core.tts.pronunciation import SETTING
from commentary_studio.core.tts.speaker import Speaker
from commentary_studio.core.tts.voiceover import AUDIO_OUTPUTS, Voiceover, write_voiceover

_ALONE = "Speech alone"
_KINDS_ALONE = [FileKind(_ALONE, suffix) for suffix in AUDIO_OUTPUTS]
_KINDS_WITH_VIDEO = [
    *(FileKind("Voiced video", suffix) for suffix in VIDEO_OUTPUTS),
    *(FileKind("Speech with the video's sound", suffix) for suffix in AUDIO_OUTPUTS),
]


@dataclass(kw_only=True, eq=False)
class SpeakCommands(Commands):
    jobs: Jobs
    dialogs: Dialogs
    speech: Speech

    def toggle(self) -> None:
        self.speech.toggle(self.speech.track_id or self._track.id)

    def choose_voice(self) -> None:
        track = self._track
        dialog = VoiceDialog(self.dialogs.parent, track)
        if dialog.ask():
            self.session.do(library_edits.change(self._contents, track.id, "Change voice", voice=dialog.fields.voice))

    def edit_pronunciations(self) -> None:
        known = self.session.project.setting(SETTING, {})
        dialog = PronunciationDialog(self.dialogs.parent, known)
        if dialog.ask():
            self.session.do(Edit("Edit pronunciations", settings=((SETTING, known, dialog.pronunciations),)))

    def export(self) -> None:
        kinds = _KINDS_WITH_VIDEO + _KINDS_ALONE if existing_file(self._video) else _KINDS_ALONE
        if target := self.dialogs.file_to_write("Export voiced video or speech", f"{self._video.name} voiced", kinds):
            self.export_to(target.path, with_video_sound=target.kind.title != _ALONE)

    def export_to(self, path: Path, *, with_video_sound: bool = True) -> None:
        refuse_overwriting(path, *(video.path for video in self._contents.videos))
        pronunciations = self.session.project.setting(SETTING, {})
        voiceover = Voiceover(self._track, path, existing_file(self._video), pronunciations, with_video_sound)
        speaker = Speaker()
        work = partial(write_voiceover, voiceover, speaker)
        self.jobs.run_in_background("Exporting the speech", work, lambda _: f"Exported {path}", interrupt=speaker.close)
