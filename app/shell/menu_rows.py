"""Every command of the window, a row each, in groups. `workspaces.py` says which menus show it."""

from commentary_studio.app.services.session import ANNOTATE, COMMENTATE, RESEARCH
from commentary_studio.app.shell.command_palette import Command, CommandPalette
from commentary_studio.app.shell.manual import show_about, show_manual
from commentary_studio.app.shell.menu_item import MenuItem, MenuRows
from commentary_studio.app.shell.studio_app import StudioApp
from commentary_studio.app.shell.workspaces import WORKSPACES
from commentary_studio.app.widgets.building import menu_text
from commentary_studio.core.domain.actions import actions_track
from commentary_studio.core.domain.commentary import is_dialogue
from commentary_studio.core.domain.details import details_of
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.domain.origin import origin_of
from commentary_studio.core.domain.tags import MOST_TAGS
from commentary_studio.core.project.matching import is_imported
from commentary_studio.core.sports.sport import soccer

Item = MenuItem[StudioApp]

# What an item may need in order to be enabled.


def _always(app: StudioApp) -> bool:
    return True


def _video(app: StudioApp) -> bool:
    return app.session.video is not None


def _playable(app: StudioApp) -> bool:
    return _video(app) and not app.playback.is_live


def _file(app: StudioApp) -> bool:
    return app.playback.reader is not None


def _track(app: StudioApp) -> bool:
    return app.session.track is not None


def _lines(app: StudioApp) -> bool:
    return bool(app.session.selection)


def _line(app: StudioApp) -> bool:
    return app.session.line is not None


def _takes(app: StudioApp) -> bool:
    return bool(app.session.takes)


def _paused(app: StudioApp) -> bool:
    return app.recorder.state == "paused"


def _commentary(app: StudioApp) -> bool:
    track = app.session.track
    return track is not None and track.kind != "actions"


def _quiet_spans(app: StudioApp) -> bool:
    video = app.session.video
    return video is not None and bool(video.notes.quiet_ms)


def _match(app: StudioApp) -> bool:
    video = app.session.video
    return video is not None and video.match is not None and app.session.only_track_id is None


def _soccer(app: StudioApp) -> bool:
    video = app.session.video
    return _match(app) and not (video and video.match and video.match.sport)


def _actions(app: StudioApp) -> bool:
    video = app.session.video
    return video is not None and actions_track(video) is not None


def _marks(app: StudioApp) -> bool:
    return _lines(app) and not _commentary(app)


def _source(app: StudioApp) -> bool:
    """There is something to generate from."""
    return _file(app) or _actions(app)


def _exportable(app: StudioApp) -> bool:
    if _track(app):
        return True
    session = app.session  # Outside Commentate, the corrected set is that of the whole project.
    videos = session.contents.videos if _video(app) and session.workspace != COMMENTATE else session.selected_videos
    return any(video.tracks for video in videos)


def _rewordable(app: StudioApp) -> bool:
    return _file(app) and _commentary(app) and _lines(app)


def _inspectable(app: StudioApp) -> bool:
    line = app.session.line
    return line is not None and (details_of(line).raw is not None or evidence_of(line) is not None)


def _captioned_action(app: StudioApp) -> bool:
    line = app.session.line
    return line is not None and details_of(line).raw is not None and app.marking.action is not None


# Items that one of two features answers.


def _play(app: StudioApp) -> None:
    if app.session.is_recording:
        app.recorder.toggle_pause()
    else:
        app.playback.toggle()


def _generate(app: StudioApp) -> None:
    if _actions(app) and len(app.session.selected_videos) == 1:
        app.marking.generate()
    else:
        app.generating.generate()


def _live(app: StudioApp) -> None:
    if app.live.is_on or (_file(app) and not app.capturing.is_on):
        app.live.toggle()
    else:
        app.capturing.toggle()


def _regenerate(app: StudioApp) -> None:
    if app.session.track and origin_of(app.session.track).soccer_model:
        app.marking.regenerate()
    else:
        app.generating.regenerate()


def _record_again(app: StudioApp) -> None:
    if _takes(app):
        app.recording.record_again()
    else:
        app.script_recording.record_selected()


def _mark_item(label: str) -> MenuItem[StudioApp]:
    return Item(f"mark {label}", label, soccer().actions[label].key, lambda app: app.palette.mark(label), needs=_soccer)


def _tag_item(number: int) -> MenuItem[StudioApp]:
    return Item(
        f"tag {number}",
        f"Tag {number}:",
        f"Alt+{number}",
        lambda app: app.tags.tag(app.session.selected, number),
        needs=lambda app: _lines(app) and _commentary(app) and app.tags.name_of(number),
        detail=lambda app: menu_text(app.tags.name_of(number) or "(none yet)"),
    )


def _start_queue(app: StudioApp) -> None:
    app.queue_panel.show()
    app.queue.start()


def _export_item(name: str, text: str, keys: str, page: str, words: str = "") -> MenuItem[StudioApp]:
    """It opens the one dialog at a page."""
    return Item(name, text, keys, lambda app: app.publishing.export(page), needs=_video, words=words)


def _workspace_item(name: str, keys: str) -> MenuItem[StudioApp]:
    return Item(
        name,
        WORKSPACES[name].title,
        keys,
        lambda app: app.session.show_workspace(name),
        checked=lambda app: app.session.workspace == name,
        words="workspace",
    )


def _find_command(app: StudioApp) -> None:
    actions = app.menus.actions
    commands = [Command(actions[item.name], group, item.words) for group, items in MENUS.items() for item in items]
    commands += [Command(action, "Sport") for action in app.palette.own_actions if action.text()]
    if action := CommandPalette(app.window, [command for command in commands if command.action.isVisible()]).ask():
        action.trigger()


def _show_manual(app: StudioApp) -> None:
    pages = {COMMENTATE: "commentator.md", ANNOTATE: "annotator.md", RESEARCH: "researcher.md"}
    show_manual(app.window, pages[app.session.workspace])


# fmt: off
MENUS: MenuRows[StudioApp] = {
    "File": (
        Item("open", "Open…", "Ctrl+O", lambda app: app.files.open(), icon="folder-open-outline"),
        Item("sample", "Open the Sample", "", lambda app: app.files.open_sample()),
        Item("new_project", "New Project…", "Ctrl+Shift+N", lambda app: app.projects.new()),
        Item("save_as", "Save Project As…", "Ctrl+Shift+S", lambda app: app.projects.save_as()),
        Item("import", "Import Commentary…", "Ctrl+I", lambda app: app.files.import_commentary()),
        Item("import_folder", "Import a Folder of Commentary…", "", lambda app: app.files.import_folder(), needs=_video),
        Item("import_take", "Import Recording…", "", lambda app: app.takes.import_take(), needs=_video),
        Item("export", "Export…", "Ctrl+E", lambda app: app.publishing.export(), needs=_exportable, icon="export-variant", words="save publish deliver render"),
        _export_item("export_voiced", "Export a Voiced Video…", "Ctrl+Shift+E", "voiced"),
        _export_item("export_description", "Export Audio Description…", "", "audio-description", words="deliver client docx"),
        _export_item("export_editor", "Export for a Video Editor…", "", "editor", words="resolve premiere final cut xml otio"),
        _export_item("export_short", "Export a Vertical Short…", "", "short", words="crop phone"),
        _export_item("export_subtitles", "Export a Subtitle File…", "", "subtitles", words="srt vtt captions"),
        _export_item("export_script", "Export a Script or Table…", "", "script", words="spreadsheet docx word xlsx excel csv ttml json elan"),
        _export_item("export_highlights", "Export Highlights…", "Ctrl+Alt+E", "highlights", words="reel"),
        _export_item("export_project", "Export All Videos…", "", "project"),
        _export_item("export_take", "Export Recording…", "", "recording"),
        _export_item("export_corrected", "Export Corrected Set…", "", "corrected"),
        Item("assign", "Assign Work…", "", lambda app: app.teamwork.assign(), needs=lambda app: _video(app) and not app.session.assignment.person, words="make assignment team divide annotators corrector"),
        Item("merge_project", "Merge Other Projects…", "", lambda app: app.teamwork.merge(), words="team returned"),
        Item("merge_folder", "Merge a Folder of Projects…", "", lambda app: app.teamwork.merge_folder(), words="team returned"),
        Item("team_progress", "Progress…", "", lambda app: app.teamwork.show_progress(), words="team annotators agreement hours failed"),
        Item("relink", "Relink Video…", "", lambda app: app.videos.relink(), needs=_video, icon="link-variant"),
        Item("remove_video", "Remove From the Project", "", lambda app: app.videos.remove(), needs=_video),
        Item("models", "Models…", "", lambda app: app.settings.manage_models(), icon="download-outline"),
        Item("server", "Model Server…", "", lambda app: app.servers.edit(), icon="server-network"),
        Item("styles", "Styles…", "", lambda app: app.generating.edit_styles(), icon="format-quote-open"),
        Item("playbooks", "Playbooks…", "", lambda app: app.generating.edit_playbooks(), icon="book-open-variant"),
        Item("preferences", "Preferences…", "Ctrl+,", lambda app: app.settings.edit_preferences(), icon="cog-outline"),
        Item("quit", "Quit", "Ctrl+Q", lambda app: app.window.close(), while_recording=_always),
    ),
    "Edit": (
        Item("undo", "Undo", "Ctrl+Z", lambda app: app.session.undo(), icon="undo", detail=lambda app: app.session.history.undo_label),
        Item("redo", "Redo", "Ctrl+Shift+Z; Ctrl+Y", lambda app: app.session.redo(), needs=lambda app: app.session.history.redo_label, icon="redo", detail=lambda app: app.session.history.redo_label),
        Item("cut", "Cut Lines", "Ctrl+X", lambda app: app.lines.cut(), needs=_lines),
        Item("copy", "Copy Lines", "Ctrl+C", lambda app: app.lines.copy(), needs=_lines),
        Item("paste", "Paste at Playhead", "Ctrl+V", lambda app: app.lines.paste(), needs=lambda app: _video(app) and app.lines.copied),
        Item("copy_to", "Copy to Track…", "Ctrl+Shift+C", lambda app: app.lines.copy_to_track(), needs=_lines),
        Item("select_all", "Select All Lines", "Ctrl+A", lambda app: app.lines.select_all(), needs=_track),
        Item("find", "Find and Replace", "Ctrl+F; Ctrl+H", lambda app: app.script.find_bar.begin(), needs=_track, icon="magnify"),
        Item("find_next", "Find Next", "F3", lambda app: app.script.find_bar.find_next(), needs=_track),
    ),
    "Line": (
        Item("add_line", "Add Line", "Ins; Ctrl+N", lambda app: app.lines.add(), needs=_video, icon="text-box-plus-outline"),
        Item("edit_text", "Edit Text", "F2", lambda app: app.lines.edit_text(), needs=_line),
        Item("delete", "Delete", "Del; Backspace", lambda app: app.lines.delete(), needs=_lines, icon="trash-can-outline"),
        Item("split", "Split", "Ctrl+T", lambda app: app.lines.split(), needs=_line, icon="arrow-split-vertical"),
        Item("merge", "Merge", "Ctrl+M", lambda app: app.lines.merge(), needs=_lines, icon="arrow-collapse-horizontal"),
        Item("set_start", "Start at Playhead", "F11", lambda app: app.lines.set_start(), needs=_line),
        Item("set_end", "End at Playhead", "F12", lambda app: app.lines.set_end(), needs=_line),
        Item("fit_to_speech", "Fit to Speech", "Shift+F12", lambda app: app.fitting.fit_to_speech(), needs=lambda app: _commentary(app) and _lines(app)),
        Item("earlier", "Move 0.1 s Earlier", "Alt+Left", lambda app: app.lines.nudge(-100), needs=_lines),
        Item("later", "Move 0.1 s Later", "Alt+Right", lambda app: app.lines.nudge(100), needs=_lines),
        Item("previous_line", "Previous Line", "Alt+Up", lambda app: app.navigation.step(-1), needs=_track, icon="skip-previous"),
        Item("next_line", "Next Line", "Alt+Down", lambda app: app.navigation.step(1), needs=_track, icon="skip-next"),
        Item("next_flag", "Next Flagged Line", "F8", lambda app: app.navigation.next_flagged(), needs=_track, icon="alert-outline"),
        Item("previous_doubt", "Previous Doubtful Line", "Shift+F4", lambda app: app.checking.step(-1), needs=_commentary, icon="chevron-up"),
        Item("next_doubt", "Next Doubtful Line", "F4", lambda app: app.checking.step(1), needs=_commentary, icon="chevron-down"),
        Item("evidence", "Show Evidence", "Ctrl+4", lambda app: app.evidence.show().take_focus(), icon="image-search-outline"),
    ),
    "Track": (
        Item("add_track", "New Track", "", lambda app: app.tracks.add(), needs=_video),
        Item("duplicate_track", "Duplicate Track", "", lambda app: app.tracks.duplicate(), needs=_track),
        Item("rename_track", "Rename Track…", "Shift+F2", lambda app: app.tracks.rename(), needs=_track),
        Item("shift_track", "Shift Track in Time…", "", lambda app: app.tracks.shift(), needs=_track),
        Item("delete_track", "Delete Track", "", lambda app: app.tracks.delete(), needs=_track),
        Item("lock", "Lock Track", "", lambda app: app.tracks.toggle_locked(), needs=_track, checked=lambda app: app.session.track and app.session.track.locked),
        Item("by_machine", "This Track Is a Machine's Work", "", lambda app: app.tracks.toggle_author(), needs=lambda app: app.session.track and is_imported(app.session.track), checked=lambda app: app.session.track and app.session.track.kind == "generated"),
        Item("hide", "Hide Track", "", lambda app: app.tracks.toggle_hidden(), needs=_track),
        Item("show_tracks", "Show All Tracks", "", lambda app: app.tracks.show_all(), needs=_video),
        Item("track_up", "Move Track Up", "Ctrl+Alt+PgUp", lambda app: app.tracks.move(-1), needs=_track),
        Item("track_down", "Move Track Down", "Ctrl+Alt+PgDown", lambda app: app.tracks.move(1), needs=_track),
        Item("previous_track", "Previous Track", "Ctrl+PgUp", lambda app: app.tracks.step(-1), needs=_track),
        Item("next_track", "Next Track", "Ctrl+PgDown", lambda app: app.tracks.step(1), needs=_track),
    ),
    "Play": (
        Item("play", "Play or Pause", "Space; Ctrl+Space", _play, needs=_playable, while_recording=lambda app: app.recorder.can_pause, icon=lambda app: "pause" if app.playback.playing else "play"),
        Item("replay", "Replay Line", "F5", lambda app: app.navigation.replay(), needs=_track),
        Item("loop", "Loop Line", "Ctrl+L", lambda app: app.navigation.toggle_loop(), needs=_track, checked=lambda app: app.playback.loop, icon="repeat"),
        Item("frame_back", "One Frame Back", "Left", lambda app: app.playback.step_frame(-1), needs=_playable, while_recording=_paused, icon="chevron-left"),
        Item("frame_on", "One Frame On", "Right", lambda app: app.playback.step_frame(1), needs=_playable, while_recording=_paused, icon="chevron-right"),
        Item("second_back", "One Second Back", "Shift+Left", lambda app: app.playback.skip(-1000), needs=_playable, while_recording=_paused),
        Item("second_on", "One Second On", "Shift+Right", lambda app: app.playback.skip(1000), needs=_playable, while_recording=_paused),
        Item("to_start", "Go to Start", "Home", lambda app: app.playback.seek(0), needs=_playable, while_recording=_paused),
        Item("to_end", "Go to End", "End", lambda app: app.playback.seek(app.playback.end_ms), needs=_playable, while_recording=_paused),
        Item("go_to_time", "Go to a Time…", "Ctrl+Alt+J", lambda app: app.player.begin_typing_time(), needs=_playable, words="timecode jump seek"),
        Item("previous_shot", "Previous Shot Change", "Ctrl+Left", lambda app: app.shots.step(-1), needs=_file, words="cut"),
        Item("next_shot", "Next Shot Change", "Ctrl+Right", lambda app: app.shots.step(1), needs=_file, words="cut"),
        Item("previous_gap", "Previous Gap", "Ctrl+Shift+Left", lambda app: app.gaps.show().step(-1), needs=_playable),
        Item("next_gap", "Next Gap", "Ctrl+Shift+Right", lambda app: app.gaps.show().step(1), needs=_playable),
        Item("mark_start", "Mark the Start of a Range", "Shift+I", lambda app: app.marked.start_at_playhead(), needs=_playable),
        Item("mark_end", "Mark the End of a Range", "Shift+O", lambda app: app.marked.end_at_playhead(), needs=_playable),
        Item("unmark", "Clear the Marked Range", "Shift+X", lambda app: app.marked.clear(), needs=lambda app: app.marked.span),
        Item("shuttle_back", "Shuttle Back", "J", lambda app: app.playback.shuttle(-1), needs=_playable),
        Item("shuttle_stop", "Stop Shuttle", "K", lambda app: app.playback.stop_shuttle(), needs=_playable),
        Item("shuttle_on", "Shuttle On", "L", lambda app: app.playback.shuttle(1), needs=_playable),
        Item("slower", "Slower", "[; Ctrl+[", lambda app: app.playback.step_rate(-1), needs=_playable),
        Item("faster", "Faster", "]; Ctrl+]", lambda app: app.playback.step_rate(1), needs=_playable),
        Item("mute", "Mute the Video", "M", lambda app: app.playback.set_muted(not app.playback.muted), while_recording=_always, checked=lambda app: app.playback.muted, icon=lambda app: "volume-off" if app.playback.muted else "volume-high"),
    ),
    "Commentary": (
        Item("generate", "Generate…", "Ctrl+G", _generate, needs=_source, icon="creation", words="write describe automatic"),
        Item("live", "Live…", "Ctrl+Alt+G", _live, checked=lambda app: app.live.is_on or app.capturing.is_on, icon=lambda app: "stop" if app.live.is_on or app.capturing.is_on else "broadcast"),
        Item("live_source", "Live From a Camera, Screen or Stream…", "Ctrl+Alt+Shift+G", lambda app: app.capturing.toggle(), needs=lambda app: not app.live.is_on, checked=lambda app: app.capturing.is_on),
        Item("regenerate", "Regenerate Lines", "Ctrl+Shift+G", _regenerate, needs=lambda app: _source(app) and _lines(app), icon="refresh"),
        Item("shorter", "Make Shorter", "Ctrl+Alt+S", lambda app: app.rewording.shorten(), needs=_rewordable, icon="arrow-collapse-left"),
        Item("another_wording", "Another Wording", "Ctrl+Alt+R", lambda app: app.rewording.vary(), needs=_rewordable, icon="swap-horizontal"),
        Item("with_hint", "Reword With a Hint…", "Ctrl+Alt+H", lambda app: app.rewording.hint(), needs=_rewordable, icon="lightbulb-outline"),
        Item("alternatives", "Show Alternatives", "Ctrl+.", lambda app: app.script.editor.alternatives_button.click(), needs=_line),
        Item("check", "Check Lines Against the Picture", "Ctrl+Shift+K", lambda app: app.checking.check_track(), needs=lambda app: _file(app) and _commentary(app), icon="eye-check-outline"),
        Item("cancel", "Cancel Job", "Shift+Esc", lambda app: app.jobs.cancel_newest(), needs=lambda app: app.jobs.busy),
        Item("speak", "Speak", "Ctrl+K", lambda app: app.speaking.toggle(), needs=_track, checked=lambda app: app.speech.track_id, icon="account-voice", words="preview hear voice"),
        Item("record_voice", "Record Your Voice to the Script", "Ctrl+Alt+V", lambda app: app.script_recording.toggle(), needs=_file, while_recording=_always, checked=lambda app: app.recorder.active, icon="microphone-outline", button="Record", words="prompter narrate voice-over take"),
        Item("microphone", "Microphone…", "", lambda app: app.script_recording.choose_microphone(), words="level input"),
        Item("paste_script", "Paste a Script…", "Ctrl+Shift+V", lambda app: app.placer.paste(), needs=_playable, icon="clipboard-text-outline", button="Paste Script", words="untimed text"),
        Item("place_script", "Place Script Lines", "", lambda app: app.placer.toggle(), needs=lambda app: _playable(app) and app.placer.unplaced.waiting, checked=lambda app: app.placer.is_active),
        Item("voice", "Voice of This Track…", "", lambda app: app.speaking.choose_voice(), needs=_track, icon="tune-variant", words="speaker speed volume accent"),
        Item("mend", "Mend Lines That Do Not Fit", "Ctrl+Alt+M", lambda app: app.fitting.mend(), needs=_commentary, icon="auto-fix"),
        Item("pronunciations", "Pronunciations…", "", lambda app: app.speaking.edit_pronunciations(), words="pronounce say names"),
    ),
    "Sound": (
        Item("keep_quiet", "Keep Quiet in the Marked Range", "Q", lambda app: app.sound.keep_quiet(), needs=_playable, icon="volume-mute"),
        Item("quiet_from", "Keep Quiet During Subtitles…", "", lambda app: app.sound.keep_quiet_from_subtitles(), needs=_playable),
        Item("allow", "Allow Commentary Here", "Shift+Q", lambda app: app.sound.allow(), needs=_quiet_spans),
        Item("allow_all", "Remove All Keep-Quiet Spans", "", lambda app: app.sound.allow_everywhere(), needs=_quiet_spans),
        Item("talk_over", "Let This Track Talk Over Speech", "", lambda app: app.sound.toggle_talking_over(), needs=_commentary, checked=lambda app: app.session.track and origin_of(app.session.track).dialogue == "ignore"),
        Item("transcribe_video", "Transcribe the Video's Speech", "", lambda app: app.sound.transcribe(), needs=lambda app: app.playback.sound_stream, icon="text-recognition", words="dialogue captions"),
        Item("is_dialogue", "This Track Is the Video's Dialogue", "", lambda app: app.sound.toggle_dialogue(), needs=_commentary, checked=lambda app: app.session.track and is_dialogue(app.session.track)),
        Item("sound_stream", "Sound Stream…", "", lambda app: app.sound.choose_stream(), needs=lambda app: app.playback.reader and app.playback.reader.info.sound_streams[1:]),
    ),
    "Annotate": (
        Item("record", "Record…", "Ctrl+R", lambda app: app.recording.toggle(), needs=_file, while_recording=_always, checked=lambda app: app.recorder.active, icon="record-circle-outline", button="Record", words="annotate transcribe ad lib"),
        Item("record_again", "Record These Lines Again…", "Ctrl+Shift+R", _record_again, needs=lambda app: _file(app) and _commentary(app) and _lines(app), words="take retake"),
        Item("transcribe", "Transcribe…", "Ctrl+Shift+T", lambda app: app.transcribing.transcribe(), needs=_takes),
        Item("take", "Take Details…", "", lambda app: app.takes.edit(), needs=_takes),
        Item("take_earlier", "Nudge Take 10 ms Earlier", "Alt+Shift+Left", lambda app: app.takes.nudge(-10), needs=_takes),
        Item("take_later", "Nudge Take 10 ms Later", "Alt+Shift+Right", lambda app: app.takes.nudge(10), needs=_takes),
        Item("correct", "Correct", "F6", lambda app: app.reviewing.toggle(), needs=_track, checked=lambda app: app.reviewing.correcting, icon="text-box-check-outline"),
        Item("listen", "Play or Pause the Line", "Tab", lambda app: app.reviewing.listen(), needs=lambda app: _line(app) and app.reviewing.correcting),
        Item("accept", "Accept and Go On", "Ctrl+Return", lambda app: app.reviewing.accept(), needs=_lines, icon="check", button="Accept"),
        Item("reject", "Reject or Restore", "Ctrl+Shift+X", lambda app: app.reviewing.reject(), needs=_lines, icon="close"),
        Item("unreview", "Mark as Unreviewed", "", lambda app: app.reviewing.mark_unreviewed(), needs=_lines),
        Item("note", "Note…", "Ctrl+Shift+M", lambda app: app.tags.note(app.session.selected[0]), needs=_line),
        Item("unintelligible", "Insert [unintelligible]", "Ctrl+U", lambda app: app.lines.insert_unintelligible(), needs=_line),
        Item("spelling", "Next Misspelling", "F7", lambda app: app.lines.check_spelling(), needs=_track, icon="spellcheck"),
        Item("fillers", "Remove Fillers…", "Ctrl+Shift+F", lambda app: app.reviewing.remove_fillers(), needs=_track),
        Item("filter", "Filter Lines…", "Ctrl+Shift+L", lambda app: app.script.filter.showPopup(), needs=_track),
        Item("queue", "Correction Queue", "Ctrl+5", _start_queue, needs=_video, icon="playlist-check"),
        Item("next_unfinished", "Next Unfinished Video", "Ctrl+J", lambda app: app.reviewing.next_unfinished(), needs=_video, icon="skip-forward-outline", button="Next Video"),
        Item("instructions", "Instructions…", "", lambda app: app.teamwork.show_instructions(), icon="information-outline"),
    ),
    "Tags": (
        *map(_tag_item, (*range(1, MOST_TAGS + 1), 0)),
        Item("own_tags", "Your Own Tags…", "", lambda app: app.tags.edit_own_tags()),
        Item("tagger", "Your Name…", "", lambda app: app.tags.edit_name()),
    ),
    "Sport": (
        Item("soccernet", "Open SoccerNet Matches…", "", lambda app: app.matches.open_folder(), icon="soccer"),
        Item("sample_match", "Open the Sample Match", "", lambda app: app.matches.open_sample()),
        Item("spot", "Find Soccer Actions…", "Ctrl+Alt+F", lambda app: app.spotting.spot(), needs=_file, icon="scoreboard-outline"),
        Item("teams", "Sport and Teams…", "", lambda app: app.matches.edit_teams(), needs=_video),
        Item("from_picture", "Generate From the Picture…", "", lambda app: app.generating.generate(), needs=lambda app: _file(app) and _actions(app)),
        Item("confirm_action", "Confirm Action", "V", lambda app: app.marking.judge(is_right=True), needs=_marks, icon="check"),
        Item("reject_action", "Reject Action", "X", lambda app: app.marking.judge(is_right=False), needs=_marks, icon="close"),
        Item("change_action", "Change Action…", "Ctrl+Shift+A", lambda app: app.marking.change_action(), needs=lambda app: app.marking.action),
        Item("name_player", "Name the Player…", "Ctrl+P", lambda app: app.marking.name_player(), needs=_captioned_action),
        Item("home", "Mark for the Home Side", "H", lambda app: app.marking.choose_side("home"), needs=_match, checked=lambda app: app.marking.side == "home"),
        Item("away", "Mark for the Away Side", "A", lambda app: app.marking.choose_side("away"), needs=_match, checked=lambda app: app.marking.side == "away"),
        Item("type_mark", "Type a Mark", "/", lambda app: app.palette.begin_typing(), needs=_match),
        *map(_mark_item, soccer().marked),
    ),
    "Research": (
        Item("compare", "Compare Tracks", "Ctrl+2", lambda app: app.compare.show(), icon="compare-horizontal"),
        Item("run_models", "Run Several Models…", "", lambda app: app.comparing.run_models(), needs=_track, icon="play-box-multiple-outline", button="Run Models"),
        Item("run_on_project", "Run a Model on the Whole Project…", "", lambda app: app.comparing.run_models(whole_project=True), needs=_video),
        Item("vote", "Blind A/B…", "", lambda app: app.comparing.vote(), needs=_track, icon="ab-testing"),
        Item("judge", "Ask a Model to Judge…", "", lambda app: app.comparing.judge(), needs=_track),
        Item("statistics", "Statistics…", "", lambda app: app.comparing.show_statistics(), needs=_track),
        Item("scoring", "Metrics…", "", lambda app: app.comparing.choose_scoring()),
        Item("paper_table", "Table for a Paper…", "", lambda app: app.comparing.paper_table(), needs=_track),
        Item("copy_markdown", "Copy Scores as Markdown", "", lambda app: app.comparing.copy_scores("markdown"), needs=_track),
        Item("copy_latex", "Copy Scores as LaTeX", "", lambda app: app.comparing.copy_scores("latex"), needs=_track),
        Item("export_comparison", "Export Comparison…", "", lambda app: app.comparing.export(), needs=_track),
        Item("inspect", "Inspect Line…", "Ctrl+Shift+I", lambda app: app.comparing.inspect(), needs=_inspectable, icon="magnify-scan"),
        Item("timing_scores", "Show Timing Scores", "", lambda app: app.timeline.toggle_scores(), needs=_video, checked=lambda app: app.timeline.shows_scores),
        Item("copy_command", "Copy Track as a Command", "", lambda app: app.comparing.copy_command(), needs=_track),
        Item("runs", "Training Runs", "Ctrl+3", lambda app: app.runs.show(), icon="chart-line"),
        Item("new_run", "New Run…", "", lambda app: app.training.new_run(), needs=_video, icon="school-outline", button="Train", words="train fine-tune"),
        Item("stop_run", "Stop Run", "", lambda app: app.training.stop(), needs=lambda app: app.training.chosen("queued", "running")),
        Item("resume_run", "Resume Run", "", lambda app: app.training.resume(), needs=lambda app: app.training.chosen("stopped", "failed")),
        Item("use_run", "Generate With Run…", "", lambda app: app.training.use(), needs=lambda app: _source(app) and app.training.usable),
        Item("delete_run", "Delete Run…", "", lambda app: app.training.delete(), needs=lambda app: app.training.chosen("finished", "stopped", "failed")),
        Item("split_video", "Set the Split…", "", lambda app: app.videos.set_split(), needs=_video, words="train validation test selected videos"),
    ),
    "View": (
        _workspace_item(COMMENTATE, "Ctrl+Alt+1"),
        _workspace_item(ANNOTATE, "Ctrl+Alt+2"),
        _workspace_item(RESEARCH, "Ctrl+Alt+3"),
        Item("script", "Go to the Script", "Ctrl+1", lambda app: app.window.show_script()),
        Item("cast", "Go to the Cast", "Ctrl+6", lambda app: app.window.docks["Cast"].bring_forward(), words="names characters players topic notes pronunciation"),
        Item("gaps", "Go to the Gaps", "Ctrl+7", lambda app: app.gaps.show().list.setFocus(), words="silence pauses"),
        Item("library", "Library", "", lambda app: app.window.toggle_library(), checked=lambda app: not app.window.docks["Library"].isHidden(), words="videos"),
        Item("search_library", "Search the Library", "Ctrl+Alt+L", lambda app: app.library.begin_search(app.window.docks["Library"]), words="videos filter"),
        Item("reset_layout", "Reset the Layout", "", lambda app: app.window.reset_layout(), words="panels docks"),
        Item("full_screen", "Full Screen", "Alt+Return", lambda app: app.window.toggle_full_screen(), needs=lambda app: _video(app) or app.window.shows_only_player, while_recording=_always, icon=lambda app: "fullscreen-exit" if app.window.shows_only_player else "fullscreen", words="player"),
        Item("timecode", "Show Times as Timecode", "Ctrl+Alt+T", lambda app: app.timecodes.toggle(), needs=_video, checked=lambda app: app.times.clock, words="frames smpte"),
        Item("start_timecode", "Start Timecode…", "", lambda app: app.timecodes.edit_start(), needs=_video, words="offset drop-frame rate fps"),
        Item("find_shots", "Find Shot Changes", "", lambda app: app.shots.find(), needs=_file, words="cuts scenes"),
        Item("zoom_in", "Zoom In", "Ctrl+=; Ctrl++", lambda app: app.timeline.zoom(1.5), needs=_video, while_recording=_paused, icon="magnify-plus-outline"),
        Item("zoom_out", "Zoom Out", "Ctrl+-", lambda app: app.timeline.zoom(1 / 1.5), needs=_video, while_recording=_paused, icon="magnify-minus-outline"),
        Item("zoom_fit", "Zoom to Fit", "Ctrl+0", lambda app: app.timeline.zoom_to_fit(), needs=_video, while_recording=_paused, icon="arrow-expand-horizontal"),
        Item("dismiss", "Dismiss Messages", "Ctrl+D", lambda app: app.session.messages.dismiss(), while_recording=_always),
        Item("system_theme", "System Theme", "", lambda app: app.settings.set_theme("system"), checked=lambda app: app.preferences.theme == "system"),
        Item("light_theme", "Light Theme", "", lambda app: app.settings.set_theme("light"), checked=lambda app: app.preferences.theme == "light"),
        Item("dark_theme", "Dark Theme", "", lambda app: app.settings.set_theme("dark"), checked=lambda app: app.preferences.theme == "dark"),
    ),
    "Help": (
        Item("manual", "Manual", "Shift+F1", _show_manual, icon="book-open-page-variant-outline", words="help documentation guide"),
        Item("commands", "Find a Command…", "Ctrl+Shift+P", _find_command, icon="magnify", words="palette search"),
        Item("about", "About Commentary Studio", "", lambda app: show_about(app.window), words="version"),
        Item("keys", "Keyboard Shortcuts…", "F1", lambda app: app.settings.edit_keys(), icon="keyboard-outline"),
        Item("doctor", "Check This Computer…", "", lambda app: app.settings.check_computer(), icon="stethoscope"),
        Item("log", "Show the Log", "", lambda app: app.settings.show_log()),
    ),
}
# fmt: on
