"""Everything that the menus offer, a row each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.evidence import evidence_of

if TYPE_CHECKING:
    from commentary_studio.app.shell.window import MainWindow

Question = Callable[["MainWindow"], object]

FILE, EDIT, LINE, TRACK, PLAY = "&File", "&Edit", "&Line", "&Track", "&Play"
COMMENTARY, ANNOTATE, SOCCER, RESEARCH, VIEW, HELP = (
    "&Commentary",
    "&Annotate",
    "&Soccer",
    "&Research",
    "&View",
    "&Help",
)


@dataclass(frozen=True)
class ActionRow:
    menu: str
    name: str
    text: str
    keys: str
    run: Question
    needs: Question | None = None
    icon: str = ""
    checked: Question | None = None
    starts_group: bool = False

    @property
    def title(self) -> str:
        return self.text.removesuffix("…")


def keys_of(row: ActionRow, overrides: Mapping[str, str]) -> list[QKeySequence]:
    """A key that the user gave to something else stays there, though a later release makes it a default."""
    if row.name in overrides:
        return _parsed(overrides[row.name])
    taken = [keys for text in overrides.values() for keys in _parsed(text)]
    return [keys for keys in _parsed(row.keys) if keys not in taken]


def _parsed(text: str) -> list[QKeySequence]:
    return [keys for keys in QKeySequence.listFromString(text) if not keys.isEmpty()]


def _video(window: "MainWindow") -> object:
    return window.session.video


def _file(window: "MainWindow") -> object:
    return window.playback.reader


def _track(window: "MainWindow") -> object:
    return window.session.track


def _lines(window: "MainWindow") -> object:
    return window.session.selection


def _line(window: "MainWindow") -> object:
    return window.session.line


def _commentary(window: "MainWindow") -> object:
    return window.session.track and window.session.track.kind != "actions"


def _inspectable(window: "MainWindow") -> object:
    line = window.session.line
    return line and ("raw" in line.details or evidence_of(line))


def _takes(window: "MainWindow") -> object:
    return window.session.takes


def _match(window: "MainWindow") -> object:
    return window.session.video and window.session.video.match and window.session.only_track_id is None


def _actions(window: "MainWindow") -> object:
    return window.session.video and actions_track(window.session.video)


def _mark_row(label: str) -> ActionRow:
    return ActionRow(
        SOCCER,
        f"mark {label}",
        label,
        MARKS[label][1],
        lambda w: w.soccer.mark(label),
        _match,
        starts_group=label == "Goal",
    )


def _play(window: "MainWindow") -> None:
    window.recorder.toggle_pause() if window.recorder.active else window.playback.toggle()


def is_allowed(row: ActionRow, window: "MainWindow") -> bool:
    """Nothing may move the playhead or change the project under a running take."""
    recorder = window.recorder
    if recorder.active and row.name not in ("record", "quit", "mute", "dismiss"):
        moves = recorder.state == "paused" and row.name in _MOVES
        return moves or (row.name == "play" and recorder.can_pause)
    return row.needs is None or bool(row.needs(window))


MARKS = {  # Each action's name on the palette, and its key.
    "Goal": ("Goal", "G"),
    "Shots on target": ("Shot on", "S"),
    "Shots off target": ("Shot off", "Shift+S"),
    "Corner": ("Corner", "C"),
    "Foul": ("Foul", "F"),
    "Offside": ("Offside", "O"),
    "Penalty": ("Penalty", "P"),
    "Direct free-kick": ("Direct FK", "D"),
    "Indirect free-kick": ("Indirect FK", "I"),
    "Yellow card": ("Yellow", "Y"),
    "Yellow->red card": ("2nd yellow", "Shift+Y"),
    "Red card": ("Red", "R"),
    "Substitution": ("Sub", "U"),
    "Kick-off": ("Kick-off", "N"),
    "Throw-in": ("Throw-in", "T"),
    "Clearance": ("Clearance", "E"),
    "Ball out of play": ("Out", "B"),
}
_MOVES = ("frame_back", "frame_on", "second_back", "second_on", "to_start", "to_end", "zoom_in", "zoom_out", "zoom_fit")
_Row = ActionRow
# fmt: off
ACTIONS = (
    _Row(FILE, "open", "Open…", "Ctrl+O", lambda w: w.files.open(), icon="folder-open-outline"),
    _Row(FILE, "sample", "Open the Sample", "", lambda w: w.generating.open_sample()),
    _Row(FILE, "new_project", "New Project…", "Ctrl+Shift+N", lambda w: w.files.new_project(), starts_group=True),
    _Row(FILE, "save_as", "Save Project As…", "Ctrl+Shift+S", lambda w: w.files.save_project_as()),
    _Row(FILE, "import", "Import Commentary…", "Ctrl+I", lambda w: w.files.import_commentary(), starts_group=True),
    _Row(FILE, "import_take", "Import Recording…", "", lambda w: w.recording.import_take(), _video),
    _Row(FILE, "export", "Export Commentary…", "Ctrl+E", lambda w: w.files.export(), _track, "export-variant"),
    _Row(FILE, "export_voiced", "Export Voiced Video or Speech…", "Ctrl+Shift+E", lambda w: w.speaking.export(), _track, "movie-open-play-outline"),
    _Row(FILE, "export_project", "Export All Videos…", "", lambda w: w.files.export_project(), _track),
    _Row(FILE, "export_take", "Export Recording…", "", lambda w: w.recording.export(), _takes),
    _Row(FILE, "export_corrected", "Export Corrected Set…", "", lambda w: w.teamwork.export_corrected(), _video),
    _Row(FILE, "assign", "Make an Assignment…", "", lambda w: w.teamwork.assign(), _video, starts_group=True),
    _Row(FILE, "merge_project", "Merge Another Project…", "", lambda w: w.teamwork.merge()),
    _Row(FILE, "relink", "Relink Video…", "", lambda w: w.files.relink(), _video, "link-variant", starts_group=True),
    _Row(FILE, "remove_video", "Remove Video", "", lambda w: w.files.remove_video(), _video),
    _Row(FILE, "models", "Models…", "", lambda w: w.setting_up.manage_models(), icon="download-outline", starts_group=True),
    _Row(FILE, "preferences", "Preferences…", "Ctrl+,", lambda w: w.setting_up.edit_preferences(), icon="cog-outline"),
    _Row(FILE, "quit", "Quit", "Ctrl+Q", lambda w: w.close(), starts_group=True),

    _Row(EDIT, "undo", "Undo", "Ctrl+Z", lambda w: w.session.undo(), icon="undo"),
    _Row(EDIT, "redo", "Redo", "Ctrl+Shift+Z; Ctrl+Y", lambda w: w.session.redo(), lambda w: w.session.history.redo_label, "redo"),
    _Row(EDIT, "cut", "Cut Lines", "Ctrl+X", lambda w: w.lines.cut(), _lines, starts_group=True),
    _Row(EDIT, "copy", "Copy Lines", "Ctrl+C", lambda w: w.lines.copy(), _lines),
    _Row(EDIT, "paste", "Paste at Playhead", "Ctrl+V", lambda w: w.lines.paste(), lambda w: _video(w) and w.lines.copied),
    _Row(EDIT, "copy_to", "Copy to Track…", "Ctrl+Shift+C", lambda w: w.lines.copy_to_track(), _lines),
    _Row(EDIT, "select_all", "Select All Lines", "Ctrl+A", lambda w: w.lines.select_all(), _track),
    _Row(EDIT, "find", "Find and Replace", "Ctrl+F; Ctrl+H", lambda w: w.script.find_bar.begin(), _track, "magnify", starts_group=True),
    _Row(EDIT, "find_next", "Find Next", "F3", lambda w: w.script.find_bar.find_next(), _track),

    _Row(LINE, "add_line", "Add Line", "Ins; Ctrl+N", lambda w: w.lines.add(), _video, "text-box-plus-outline"),
    _Row(LINE, "edit_text", "Edit Text", "F2", lambda w: w.lines.edit_text(), _line),
    _Row(LINE, "delete", "Delete", "Del", lambda w: w.lines.delete(), _lines, "trash-can-outline"),
    _Row(LINE, "split", "Split", "Ctrl+T", lambda w: w.lines.split(), _line, "arrow-split-vertical"),
    _Row(LINE, "merge", "Merge", "Ctrl+M", lambda w: w.lines.merge(), _lines, "arrow-collapse-horizontal"),
    _Row(LINE, "set_start", "Start at Playhead", "F11", lambda w: w.lines.set_start(), _line, starts_group=True),
    _Row(LINE, "set_end", "End at Playhead", "F12", lambda w: w.lines.set_end(), _line),
    _Row(LINE, "earlier", "Move 0.1 s Earlier", "Alt+Left", lambda w: w.lines.nudge(-100), _lines),
    _Row(LINE, "later", "Move 0.1 s Later", "Alt+Right", lambda w: w.lines.nudge(100), _lines),
    _Row(LINE, "previous_line", "Previous Line", "Alt+Up", lambda w: w.lines.step(-1), _track, "skip-previous", starts_group=True),
    _Row(LINE, "next_line", "Next Line", "Alt+Down", lambda w: w.lines.step(1), _track, "skip-next"),
    _Row(LINE, "next_flag", "Next Flagged Line", "F8", lambda w: w.lines.next_flagged(), _track, "alert-outline"),
    _Row(LINE, "previous_doubt", "Previous Doubtful Line", "Shift+F4", lambda w: w.checking.step(-1), _commentary, "chevron-up", starts_group=True),
    _Row(LINE, "next_doubt", "Next Doubtful Line", "F4", lambda w: w.checking.step(1), _commentary, "chevron-down"),
    _Row(LINE, "evidence", "Show Evidence", "Ctrl+4", lambda w: w.evidence.show().take_focus(), None, "image-search-outline"),

    _Row(TRACK, "add_track", "New Track", "", lambda w: w.tracks.add(), _video),
    _Row(TRACK, "duplicate_track", "Duplicate Track", "", lambda w: w.tracks.duplicate(), _track),
    _Row(TRACK, "rename_track", "Rename Track…", "Shift+F2", lambda w: w.tracks.rename(), _track),
    _Row(TRACK, "shift_track", "Shift Track in Time…", "", lambda w: w.tracks.shift(), _track),
    _Row(TRACK, "delete_track", "Delete Track", "", lambda w: w.tracks.delete(), _track),
    _Row(TRACK, "lock", "Lock Track", "", lambda w: w.tracks.toggle_locked(), _track, checked=lambda w: w.session.track and w.session.track.locked, starts_group=True),
    _Row(TRACK, "hide", "Hide Track", "", lambda w: w.tracks.toggle_hidden(), _track),
    _Row(TRACK, "show_tracks", "Show All Tracks", "", lambda w: w.tracks.show_all(), _video),
    _Row(TRACK, "track_up", "Move Track Up", "Ctrl+Alt+PgUp", lambda w: w.tracks.move(-1), _track, starts_group=True),
    _Row(TRACK, "track_down", "Move Track Down", "Ctrl+Alt+PgDown", lambda w: w.tracks.move(1), _track),
    _Row(TRACK, "previous_track", "Previous Track", "Ctrl+PgUp", lambda w: w.tracks.step(-1), _track),
    _Row(TRACK, "next_track", "Next Track", "Ctrl+PgDown", lambda w: w.tracks.step(1), _track),

    _Row(PLAY, "play", "Play or Pause", "Space; Ctrl+Space", _play, _video, "play"),
    _Row(PLAY, "replay", "Replay Line", "F5", lambda w: w.lines.replay(), _track),
    _Row(PLAY, "loop", "Loop Line", "Ctrl+L", lambda w: w.lines.toggle_loop(), _track, "repeat", lambda w: w.playback.loop),
    _Row(PLAY, "frame_back", "One Frame Back", "Left", lambda w: w.playback.step_frame(-1), _video, "chevron-left", starts_group=True),
    _Row(PLAY, "frame_on", "One Frame On", "Right", lambda w: w.playback.step_frame(1), _video, "chevron-right"),
    _Row(PLAY, "second_back", "One Second Back", "Shift+Left", lambda w: w.playback.skip(-1000), _video),
    _Row(PLAY, "second_on", "One Second On", "Shift+Right", lambda w: w.playback.skip(1000), _video),
    _Row(PLAY, "to_start", "Go to Start", "Home", lambda w: w.playback.seek(0), _video),
    _Row(PLAY, "to_end", "Go to End", "End", lambda w: w.playback.seek(w.playback.end_ms), _video),
    _Row(PLAY, "shuttle_back", "Shuttle Back", "J", lambda w: w.playback.shuttle(-1), _video, starts_group=True),
    _Row(PLAY, "shuttle_stop", "Stop Shuttle", "K", lambda w: w.playback.stop_shuttle(), _video),
    _Row(PLAY, "shuttle_on", "Shuttle On", "L", lambda w: w.playback.shuttle(1), _video),
    _Row(PLAY, "slower", "Slower", "[; Ctrl+[", lambda w: w.playback.step_rate(-1), _video),
    _Row(PLAY, "faster", "Faster", "]; Ctrl+]", lambda w: w.playback.step_rate(1), _video),
    _Row(PLAY, "mute", "Mute the Video", "M", lambda w: w.playback.set_muted(not w.playback.muted), None, "volume-high", lambda w: w.playback.muted, True),

    _Row(COMMENTARY, "generate", "Generate…", "Ctrl+G", lambda w: w.generating.generate_whatever_suits(), lambda w: _file(w) or _actions(w), "creation"),
    _Row(COMMENTARY, "live", "Live…", "Ctrl+Alt+G", lambda w: w.live.toggle(), _file, "broadcast", lambda w: w.live.is_on),
    _Row(COMMENTARY, "regenerate", "Regenerate Lines", "Ctrl+Shift+G", lambda w: w.generating.regenerate(), lambda w: (_file(w) or _actions(w)) and _lines(w), "refresh"),
    _Row(COMMENTARY, "alternatives", "Show Alternatives", "Ctrl+.", lambda w: w.script.editor.alternatives_button.click(), _line),
    _Row(COMMENTARY, "check", "Check Lines Against the Picture", "Ctrl+Shift+K", lambda w: w.checking.check_track(), lambda w: _file(w) and _commentary(w), "eye-check-outline"),
    _Row(COMMENTARY, "cancel", "Cancel Job", "Shift+Esc", lambda w: w.status.cancel_newest(), lambda w: w.status.busy),
    _Row(COMMENTARY, "speak", "Speak", "Ctrl+K", lambda w: w.speaking.toggle(), _track, "account-voice", lambda w: w.speech.track_id, True),
    _Row(COMMENTARY, "voice", "Voice of This Track…", "", lambda w: w.speaking.choose_voice(), _track, "tune-variant"),
    _Row(COMMENTARY, "pronunciations", "Pronunciations…", "", lambda w: w.speaking.edit_pronunciations()),

    _Row(ANNOTATE, "record", "Record…", "Ctrl+R", lambda w: w.recording.toggle(), _file, "record-circle-outline", lambda w: w.recorder.active),
    _Row(ANNOTATE, "record_again", "Record These Lines Again…", "Ctrl+Shift+R", lambda w: w.recording.record_again(), lambda w: _file(w) and _takes(w) and _lines(w)),
    _Row(ANNOTATE, "transcribe", "Transcribe…", "Ctrl+Shift+T", lambda w: w.transcribing.transcribe(), _takes),
    _Row(ANNOTATE, "take", "Take Details…", "", lambda w: w.recording.edit_take(), _takes),
    _Row(ANNOTATE, "take_earlier", "Nudge Take 10 ms Earlier", "Alt+Shift+Left", lambda w: w.recording.nudge(-10), _takes),
    _Row(ANNOTATE, "take_later", "Nudge Take 10 ms Later", "Alt+Shift+Right", lambda w: w.recording.nudge(10), _takes),
    _Row(ANNOTATE, "correct", "Correct", "F6", lambda w: w.reviewing.toggle(), _track, "text-box-check-outline", lambda w: w.reviewing.correcting, True),
    _Row(ANNOTATE, "listen", "Play or Pause the Line", "Tab", lambda w: w.reviewing.listen(), lambda w: _line(w) and w.reviewing.correcting),
    _Row(ANNOTATE, "accept", "Accept and Go On", "Ctrl+Return", lambda w: w.reviewing.accept(), _lines, "check"),
    _Row(ANNOTATE, "reject", "Reject or Restore", "Ctrl+Shift+X", lambda w: w.reviewing.reject(), _lines, "close"),
    _Row(ANNOTATE, "unreview", "Mark as Unreviewed", "", lambda w: w.reviewing.mark_unreviewed(), _lines),
    _Row(ANNOTATE, "note", "Note…", "Ctrl+Shift+M", lambda w: w.reviewing.edit_note(), _line),
    _Row(ANNOTATE, "unintelligible", "Insert [unintelligible]", "Ctrl+U", lambda w: w.reviewing.insert_unintelligible(), _line),
    _Row(ANNOTATE, "spelling", "Next Misspelling", "F7", lambda w: w.reviewing.check_spelling(), _track, "spellcheck"),
    _Row(ANNOTATE, "fillers", "Remove Fillers…", "Ctrl+Shift+F", lambda w: w.reviewing.remove_fillers(), _track),
    _Row(ANNOTATE, "filter", "Filter Lines…", "Ctrl+Shift+L", lambda w: w.script.filter.showPopup(), _track),
    _Row(ANNOTATE, "next_unfinished", "Next Unfinished Video", "Ctrl+J", lambda w: w.reviewing.next_unfinished(), _video, "skip-forward-outline", starts_group=True),
    _Row(ANNOTATE, "instructions", "Instructions…", "", lambda w: w.teamwork.show_instructions()),
    _Row(SOCCER, "soccernet", "Open SoccerNet Matches…", "", lambda w: w.soccer.open_folder(), icon="soccer"),
    _Row(SOCCER, "sample_match", "Open the Sample Match", "", lambda w: w.soccer.open_sample()),
    _Row(SOCCER, "teams", "Teams…", "", lambda w: w.soccer.edit_teams(), _video),
    _Row(SOCCER, "from_picture", "Generate From the Picture…", "", lambda w: w.generating.generate(), lambda w: _file(w) and _actions(w)),
    _Row(SOCCER, "change_action", "Change Action…", "Ctrl+Shift+A", lambda w: w.soccer.change_action(), lambda w: w.soccer.action, starts_group=True),
    _Row(SOCCER, "name_player", "Name the Player…", "Ctrl+P", lambda w: w.soccer.name_player(), lambda w: w.soccer.action and w.session.line and "raw" in w.session.line.details),
    _Row(SOCCER, "home", "Mark for the Home Side", "H", lambda w: setattr(w.soccer, "side", "home"), _match, checked=lambda w: w.soccer.side == "home", starts_group=True),
    _Row(SOCCER, "away", "Mark for the Away Side", "A", lambda w: setattr(w.soccer, "side", "away"), _match, checked=lambda w: w.soccer.side == "away"),
    *map(_mark_row, MARKS),
    _Row(RESEARCH, "compare", "Compare Tracks", "Ctrl+2", lambda w: w.compare.show(), None, "compare-horizontal"),
    _Row(RESEARCH, "run_models", "Run Several Models…", "", lambda w: w.comparing.run_models(), _track),
    _Row(RESEARCH, "vote", "Blind A/B…", "", lambda w: w.comparing.vote(), _track),
    _Row(RESEARCH, "statistics", "Statistics…", "", lambda w: w.comparing.show_statistics(), _track),
    _Row(RESEARCH, "scoring", "Scoring…", "", lambda w: w.comparing.choose_scoring()),
    _Row(RESEARCH, "export_comparison", "Export Comparison…", "", lambda w: w.comparing.export(), _track),
    _Row(RESEARCH, "inspect", "Inspect Line…", "Ctrl+Shift+I", lambda w: w.comparing.inspect(), _inspectable, "magnify-scan", starts_group=True),
    _Row(RESEARCH, "timing_scores", "Show Timing Scores", "", lambda w: w.timeline.toggle_scores(), _video, checked=lambda w: w.timeline.shows_scores),
    _Row(RESEARCH, "copy_command", "Copy Track as a Command", "", lambda w: w.comparing.copy_command(), _track),
    _Row(RESEARCH, "runs", "Training Runs", "Ctrl+3", lambda w: w.runs.show(), None, "chart-line", starts_group=True),
    _Row(RESEARCH, "new_run", "New Run…", "", lambda w: w.training.new_run(), _video),
    _Row(RESEARCH, "stop_run", "Stop Run", "", lambda w: w.training.stop(), lambda w: w.training.chosen("queued", "running")),
    _Row(RESEARCH, "resume_run", "Resume Run", "", lambda w: w.training.resume(), lambda w: w.training.chosen("stopped", "failed")),
    _Row(RESEARCH, "use_run", "Generate With Run…", "", lambda w: w.training.use(), lambda w: (_file(w) or _actions(w)) and w.training.usable),
    _Row(RESEARCH, "delete_run", "Delete Run…", "", lambda w: w.training.delete(), lambda w: w.training.chosen("finished", "stopped", "failed")),
    _Row(RESEARCH, "split_video", "This Video's Split…", "", lambda w: w.training.choose_split(), _video),
    _Row(VIEW, "script", "Go to the Script", "Ctrl+1", lambda w: w.show_script()),
    _Row(VIEW, "zoom_in", "Zoom In", "Ctrl+=; Ctrl++", lambda w: w.timeline.zoom(1.5), _video, "magnify-plus-outline"),
    _Row(VIEW, "zoom_out", "Zoom Out", "Ctrl+-", lambda w: w.timeline.zoom(1 / 1.5), _video, "magnify-minus-outline"),
    _Row(VIEW, "zoom_fit", "Zoom to Fit", "Ctrl+0", lambda w: w.timeline.zoom_to_fit(), _video, "arrow-expand-horizontal"),
    _Row(VIEW, "dismiss", "Dismiss Messages", "Ctrl+D", lambda w: w.banner.dismiss()),
    _Row(VIEW, "system_theme", "System Theme", "", lambda w: w.set_theme("system"), checked=lambda w: w.preferences.theme == "system", starts_group=True),
    _Row(VIEW, "light_theme", "Light Theme", "", lambda w: w.set_theme("light"), checked=lambda w: w.preferences.theme == "light"),
    _Row(VIEW, "dark_theme", "Dark Theme", "", lambda w: w.set_theme("dark"), checked=lambda w: w.preferences.theme == "dark"),

    _Row(HELP, "keys", "Keyboard Shortcuts…", "F1", lambda w: w.setting_up.edit_keys(), icon="keyboard-outline"),
    _Row(HELP, "doctor", "Check This Computer…", "", lambda w: w.setting_up.check_computer(), icon="stethoscope"),
    _Row(HELP, "log", "Show the Log", "", lambda w: w.setting_up.show_log()),
)
# fmt: on
