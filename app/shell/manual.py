"""The manual in a window of its own, and the About box."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QMargins, Qt, QUrl, qVersion
from PySide6.QtGui import QDesktopServices, QIcon, QImage, QTextBlock, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QListWidgetItem, QMessageBox, QTextBrowser, QWidget

from commentary_studio.app.widgets.building import configured, hbox, vbox
from commentary_studio.resources import ICON, MANUAL

# Each user's page is followed by the pages that it leads to. A page that is not named here comes last.
_ORDER = (
    *("commentator", "exporting", "playbooks", "sports", "live", "servers"),
    "annotator",
    *("researcher", "comparing", "training", "python"),
    *("install", "commands", "formats", "models", "benchmarks", "architecture", "licences"),
)
_PICTURE_WIDTH = 700
_PATH_ROLE = Qt.ItemDataRole.UserRole


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """The only resources are screenshots, which Qt would scale roughly."""
        ratio = self.devicePixelRatioF()
        picture = QImage(MANUAL / QUrl(name).fileName())
        picture = picture.scaledToWidth(round(_PICTURE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Commentary Studio manual")
        paths = [MANUAL / f"{name}.md" for name in _ORDER]
        self._texts = {path: path.read_text(encoding="utf-8") for path in (*paths, *sorted(MANUAL.glob("*.md")))}
        self.search = configured(QLineEdit(), placeholderText="Search the manual", accessibleName="Search the manual")
        self.pages = configured(QListWidget(), accessibleName="Pages")
        for path, text in self._texts.items():
            QListWidgetItem(text.partition("\n")[0].lstrip("# "), self.pages).setData(_PATH_ROLE, str(path))
        self.text = configured(_Page(openLinks=False), accessibleName="The page")
        for part in (self.search, self.pages):
            part.setFixedWidth(230)
        self.setLayout(hbox(vbox(self.search, self.pages), self.text, margins=QMargins(8, 8, 8, 8)))
        self.resize(1020, 660)
        self.pages.currentItemChanged.connect(lambda item: self._load(Path(item.data(_PATH_ROLE))))
        self.text.anchorClicked.connect(self.follow)
        self.search.textChanged.connect(self._list_matches)
        self.search.returnPressed.connect(self._find_next)

    def follow(self, link: QUrl) -> None:
        if not link.isRelative():
            QDesktopServices.openUrl(link)
            return
        if MANUAL / link.path() in self._texts:
            self.pages.setCurrentRow(list(self._texts).index(MANUAL / link.path()))
        elif link.path():
            QDesktopServices.openUrl(QUrl.fromLocalFile((MANUAL / link.path()).resolve()))
        for block in self._blocks():
            if block.blockFormat().headingLevel() and _anchor(block.text()) == link.fragment():
                self.text.moveCursor(QTextCursor.MoveOperation.End)  # So that the heading comes to rest at the top.
                self.text.setTextCursor(QTextCursor(block))

    def _load(self, path: Path) -> None:
        document = self.text.document()
        features = QTextDocument.MarkdownFeature
        document.setMarkdown(self._texts[path], features.MarkdownDialectGitHub | features.MarkdownNoHTML)
        document.setDocumentMargin(16)
        for block in self._blocks():
            _restyle(block)
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
        self.text.find(self.search.text())

    def _blocks(self) -> list[QTextBlock]:
        document = self.text.document()
        return [document.findBlockByNumber(number) for number in range(document.blockCount())]

    def _list_matches(self, wanted: str) -> None:
        rows = [row for row, text in enumerate(self._texts.values()) if wanted.casefold() in text.casefold()]
        for row in range(self.pages.count()):
            self.pages.setRowHidden(row, row not in rows)
        if rows and self.pages.currentRow() not in rows:
            self.pages.setCurrentRow(rows[0])
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
        self.text.find(wanted)

    def _find_next(self) -> None:
        if not self.text.find(self.search.text()):
            self._list_matches(self.search.text())


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _restyle(block: QTextBlock) -> None:
    """Qt gives a heading no room above it."""
    if (spacing := block.blockFormat()).headingLevel():
        spacing.setTopMargin(18)
        spacing.setBottomMargin(6)
        QTextCursor(block).setBlockFormat(spacing)


def show_manual(window: QWidget, page: str) -> None:
    manual = window.findChild(Manual) or Manual(window)
    manual.follow(QUrl(page))
    manual.show()
    manual.raise_()


def show_about(window: QWidget) -> None:
    box = QMessageBox(window, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("About Commentary Studio")
    box.setIconPixmap(QIcon(str(ICON)).pixmap(64))
    box.setText(f"Commentary Studio {version('commentary-studio')}")
    box.setInformativeText(
        "It writes, speaks, records and compares timed commentary for videos. Everything runs on this computer, "
        "unless you choose a model server. The manual's Licences page lists the libraries and models that it uses.\n\n"
        f"Python {platform.python_version()}, Qt {qVersion()}, {platform.system()} {platform.machine()}"
    )
    box.exec()
    box.deleteLater()
