"""Speaking a track, its voices, and pronunciations."""

from dataclasses import dataclass, field

from commentary_studio.app.features.speak.audition import Audition
from commentary_studio.app.features.speak.dialogs import PronunciationDialog, VoiceDialog
from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.app.services.speech import Speech
from commentary_studio.core.domain import library_edits
from commentary_studio.core.domain.commentary import Track, Utterance
from commentary_studio.core.domain.edits import Edit
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.tts.pronunciation import SETTING
from commentary_studio.core.tts.voice_choice import saying_of


@dataclass(kw_only=True, eq=False)
class SpeakCommands(Commands):
    dialogs: Dialogs
    preferences: Preferences
    speech: Speech
    audition: Audition | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.session.closing.connect(self.end_audition)

    def pronounce(self, name: str) -> None:
        """In the current track's voice, or else in the one that a new track would get."""
        track = self.session.track or Track("", voice=self.preferences.voice)
        saying = saying_of(track, Utterance(0, 1, f"{name}."), self.session.project.setting(SETTING, {}))
        self.audition = self.audition or Audition(self.session, self.session.messages.say)
        self.audition.play(saying, track.voice.volume)

    def end_audition(self) -> None:
        if self.audition:
            self.audition.close()
        self.audition = None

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
