"""Which track each video of a batch gives."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from commentary_studio.app.widgets.building import configured
from commentary_studio.core.domain.commentary import Track

_MOST_ROWS_IN_VIEW = 4


def batch_choices(offered: Mapping[str, Sequence[Track]]) -> dict[str, str]:
    """Titles by the names of tracks, the commonest first. `offered` has each video's tracks. No name is the default."""
    counts = Counter(name for tracks in offered.values() for name in {track.name for track in tracks} if name)
    names = sorted(counts, key=lambda name: (-counts[name], name))
    titles = {name: f"{name} (in {counts[name]:,} of {len(offered):,} videos)" for name in names}
    return {"": "Each video's current track"} | titles


def tracks_given(offered: Mapping[str, Sequence[Track]], name: str) -> dict[str, Track]:
    """A video with no track of that name gives its likeliest, which is its first."""
    return {video_id: min(own, key=lambda track: track.name != name) for video_id, own in offered.items() if own}


class GivenTracks(QTreeWidget):
    """A row for each video, with its track and what its export will warn of."""

    def __init__(self) -> None:
        super().__init__(columnCount=3)
        configured(self, rootIsDecorated=False, uniformRowHeights=True, headerHidden=True)
        configured(self, accessibleName="The track that each video gives", textElideMode=Qt.TextElideMode.ElideMiddle)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def fill(self, rows: Iterable[Sequence[str]]) -> None:
        self.clear()
        self.addTopLevelItems([QTreeWidgetItem(list(row)) for row in rows])
        in_view = min(_MOST_ROWS_IN_VIEW, self.topLevelItemCount())
        self.setFixedHeight(in_view * self.sizeHintForRow(0) + 2 * self.frameWidth())
