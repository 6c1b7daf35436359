"""Voices, and exporting a voiced video."""

from functools import partial
from pathlib import Path

from commentary_studio.app.features.speak.dialogs import PronunciationDialog, VoiceDialog
from commentary_studio.app.services import dialogs
from commentary_studio.app.services.commands import Commands
from commentary_studio.core.base.files import refuse_overwriting
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.media.videos import existing_file
from commentary_studio.core.tts.muxing import VIDEO_OUTPUTS
from commentary_studio.core.tts.pronunciation import SETTING
from commentary_studio.core.tts.speaker import Speaker
from commentary_studio.core.tts.voiceover import AUDIO_OUTPUTS, Voiceover, write_voiceover


class SpeakingCommands(Commands):
    def toggle(self) -> None:
        speech = self._window.speech
        speech.toggle(speech.track_id or self._track.id)

    def choose_voice(self) -> None:
        track = self._track
        dialog = VoiceDialog(self._window, track)
        if dialog.ask():
            self._session.do(library_edits.change(self._contents, track.id, "Change voice", voice=dialog.fields.voice))

    def edit_pronunciations(self) -> None:
        known = self._session.project.setting(SETTING, {})
        dialog = PronunciationDialog(self._window, known)
        if dialog.ask():
            self._session.do(Edit("Edit pronunciations", settings=((SETTING, known, dialog.pronunciations),)))

    def export(self) -> None:
        kinds = [("Voiced video", suffix, True) for suffix in VIDEO_OUTPUTS]
        kinds += [("Speech with the video's sound", suffix, True) for suffix in AUDIO_OUTPUTS]
        kinds = (kinds if existing_file(self._video) else []) + [
            ("Speech alone", suffix, False) for suffix in AUDIO_OUTPUTS
        ]
        suggestion = self._window.files.suggestion(f"{self._video.name} voiced")
        if answer := dialogs.file_to_write(
            self._window, "Export voiced video or speech", suggestion, [kind[:2] for kind in kinds]
        ):
            self.export_to(answer[0], with_video_sound=kinds[answer[1]][2])

    def export_to(self, path: Path, *, with_video_sound: bool = True) -> None:
        refuse_overwriting(path, *(video.path for video in self._contents.videos))
        pronunciations = self._session.project.setting(SETTING, {})
        voiceover = Voiceover(self._track, path, existing_file(self._video), pronunciations, with_video_sound)
        speaker = Speaker()
        work = partial(write_voiceover, voiceover, speaker)
        self._in_background("Exporting the speech", work, lambda _: f"Exported {path}", interrupt=speaker.close)
