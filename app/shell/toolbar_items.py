"""Which menu items the toolbar and the context menus repeat, by name. An empty name is a separator."""

# fmt: off
LABELLED_TOOLS = ("generate", "live", "record", "correct", "speak")
TOOLS = (
    "voice", "",
    "add_line", "split", "merge", "delete", "regenerate", "check", "next_flag", "",
    "undo", "redo", "",
    "zoom_out", "zoom_in", "zoom_fit", "",
    "export", "export_voiced",
)
LINE_MENU = (
    "add_line", "edit_text", "evidence", "inspect", "change_action", "name_player", "record_again", "",
    "regenerate", "shorter", "another_wording", "with_hint", "",
    "accept", "reject", "note", "",
    "split", "merge", "delete", "",
    "cut", "copy", "paste", "copy_to",
)
VIDEO_MENU = ("open", "import", "", "split_video", "relink", "remove_video")
# fmt: on
