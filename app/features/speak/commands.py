"""Speaking a track, its voices, and pronunciations."""

from dataclasses import dataclass

from commentary_studio.app.features.speak.dialogs import PronunciationDialog, VoiceDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.speech import Speech
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.tts.pronunciation import SETTING


@dataclass(kw_only=True, eq=False)
class SpeakCommands(Commands):
    dialogs: Dialogs
    speech: Speech

    def toggle(self) -> None:
        self.speech.toggle(self.speech.track_id or self._track.id)

    def choose_voice(self) -> None:
        track = self._track
        dialog = VoiceDialog(self.dialogs.parent, track, self.session.line, self.session.project.setting(SETTING, {}))
        if dialog.ask():
            self.session.do(library_edits.change(self._contents, track.id, "Change voice", voice=dialog.fields.voice))

    def edit_pronunciations(self) -> None:
        known = self.session.project.setting(SETTING, {})
        dialog = PronunciationDialog(self.dialogs.parent, known)
        if dialog.ask():
            self.session.do(Edit("Edit pronunciations", settings=((SETTING, known, dialog.pronunciations),)))
