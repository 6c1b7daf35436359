"""Which menu items the toolbar and the context menus repeat, by name. An empty name is a separator."""

# fmt: off
LABELLED_TOOLS = ("generate", "live", "record", "correct", "speak")
TOOLS = (
    "voice", "mend", "",
    "add_line", "split", "merge", "delete", "regenerate", "check", "next_flag", "",
    "undo", "redo", "",
    "zoom_out", "zoom_in", "zoom_fit", "",
    "export", "export_voiced",
)
LINE_MENU = (
    "add_line", "edit_text", "evidence", "inspect", "change_action", "name_player", "record_again", "",
    "regenerate", "shorter", "another_wording", "with_hint", "fit_to_speech", "",
    "accept", "reject", "note", "",
    "split", "merge", "delete", "",
    "cut", "copy", "paste", "copy_to",
)
RULER_MENU = ("mark_start", "mark_end", "unmark", "", "keep_quiet", "export_voiced")
SOUND_MENU = ("allow", "allow_all", "keep_quiet", "quiet_from", "", "transcribe_video", "sound_stream")
VIDEO_MENU = ("open", "import", "", "split_video", "relink", "remove_video")
# fmt: on
