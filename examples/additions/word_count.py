"""A menu item that counts a track's words.

Copy this file to app/features/editing/, import the function in app/shell/menu_rows.py, and add this row to the Track
group of `MENUS`:

    Item("word_count", "Count Words", "Ctrl+Alt+W", lambda app: say_word_count(app.session), needs=_track),

The item then has its keys, and is in the command palette. To put it in a workspace's menu or toolbar, add its name in
app/shell/workspaces.py. app/shell/menu_item.py describes the row's fields.

A command changes the project by passing an edit from core/domain/line_edits.py to `session.do`, which makes it a step
of Undo. The row can also hand it `app.dialogs` to ask the user something, `app.playback` for the playhead, `app.times`
to show a time, and `app.jobs` to do slow work in the background.
"""

from commentary_studio.app.services.session import Session
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.commentary import count_words


def say_word_count(session: Session) -> None:
    assert session.track
    total = sum(count_words(line.text) for line in session.track.utterances)
    session.messages.say(f"This track has {counted(total, 'word')}.")
