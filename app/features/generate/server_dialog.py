"""The page that sets up a model server: its address and key, its models, and a test of the connection."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QLineEdit, QListWidget, QPushButton, QWidget

from commentary_studio.app.services.background import BackgroundJob
from commentary_studio.app.widgets.building import choice, configured, hbox, plain_label
from commentary_studio.app.widgets.form_dialog import FormDialog
from commentary_studio.core.base.errors import StudioError
from commentary_studio.core.base.wording import counted
from commentary_studio.core.jobs.messages import Progress, Report
from commentary_studio.core.servers.address import Address, parse_address
from commentary_studio.core.servers.client import Client
from commentary_studio.core.servers.keys import checked_key, forget_key, key_for
from commentary_studio.core.servers.known import forget_server, known_servers
from commentary_studio.core.servers.probing import Abilities, choose_model, find_abilities, list_models

_USUAL_ADDRESSES = {
    "http://localhost:8080/v1": "llama.cpp",
    "http://localhost:11434/v1": "Ollama",
    "http://localhost:1234/v1": "LM Studio",
    "http://localhost:8000/v1": "vLLM",
}
_ADVICE = "Give the address of a server that speaks the OpenAI chat API, and press List Models. The usual ports are {}."
_Work = Callable[[Client, Callable[[], None]], Any]


class ServerDialog(FormDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Model server", "Use This Model")
        self._job: BackgroundJob | None = None
        self.forgotten: list[str] = []
        urls = dict.fromkeys([*(server.url for server in known_servers()), *_USUAL_ADDRESSES])
        self.url = configured(choice({url: url for url in urls}), editable=True)
        self.key = configured(QLineEdit(), placeholderText="Only if the server needs one that is not stored yet")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.models = configured(QListWidget(), maximumHeight=120)
        self.model = configured(QLineEdit(), placeholderText="Choose one above, or type its name")
        self.list_button = QPushButton("&List Models", autoDefault=False)
        self.test_button = QPushButton("&Test Connection", autoDefault=False)
        self.forget_button = QPushButton("&Forget Server", autoDefault=False)
        self.outcome = plain_label(wrap=True)
        self._lay_out()
        self._connect()
        self._show_server()

    @property
    def address(self) -> Address:
        return parse_address(self.url.currentText())

    @property
    def model_name(self) -> str:
        return self.model.text().strip()

    @property
    def is_asking(self) -> bool:
        return self._job is not None

    def accept(self) -> None:
        try:
            parse_address(self.url.currentText())
            checked_key(self.key.text())
        except StudioError as error:
            self._say(str(error), is_fault=True)
        else:
            super().accept()

    def _lay_out(self) -> None:
        self.outcome.setMinimumHeight(5 * self.fontMetrics().lineSpacing())
        buttons = hbox(self.list_button, self.test_button)
        buttons.addStretch()
        buttons.addWidget(self.forget_button)
        self.form.addRow("&Address", self.url)
        self.form.addRow("&Key", self.key)
        self.form.addRow("M&odels", self.models)
        self.form.addRow("&Model", self.model)
        self.form.addRow("", buttons)
        self.form.addRow(self.outcome)
        self.setMinimumWidth(600)

    def _connect(self) -> None:
        self.url.currentTextChanged.connect(self._show_server)
        self.models.currentTextChanged.connect(self.model.setText)
        self.model.textChanged.connect(self._enable)
        self.list_button.clicked.connect(lambda: self._ask(list_models, self._show_models))
        self.test_button.clicked.connect(self._test)
        self.forget_button.clicked.connect(self._forget)
        self.finished.connect(self._stop)

    def _show_server(self) -> None:
        """Nothing is asked of a server until the user presses a button."""
        self._stop()
        known = next((server for server in known_servers() if server.url == self.url.currentText().strip()), None)
        self._offer(list(known.models) if known else [])
        self.forget_button.setEnabled(known is not None)
        ports = (f"{parse_address(url).place.rpartition(':')[2]} for {name}" for url, name in _USUAL_ADDRESSES.items())
        self._say(_ADVICE.format(", ".join(ports)))

    def _offer(self, names: list[str]) -> None:
        chosen = self.model_name
        self.models.clear()
        self.models.addItems(names)
        self.models.setCurrentRow(names.index(chosen) if chosen in names else 0)
        self._enable()

    def _enable(self) -> None:
        self.list_button.setEnabled(not self.is_asking)
        self.test_button.setEnabled(bool(self.model_name) and not self.is_asking)
        self.accept_button.setEnabled(bool(self.model_name))

    def _test(self) -> None:
        wanted = self.model_name
        self._ask(
            lambda client, on_step: find_abilities(client, choose_model(client, wanted, on_step), on_step),
            self._show_abilities,
        )

    def _ask(self, work: _Work, show: Callable[[Any], None]) -> None:
        url = self.url.currentText()
        typed_key = self.key.text()

        def run(report: Report) -> Any:
            address = parse_address(url)
            client = Client(address, checked_key(typed_key) or key_for(address))
            try:
                return work(client, lambda: report(Progress("load", "")))
            finally:
                client.close()

        self._job = BackgroundJob(self, run, interrupt=lambda: None)
        self._job.succeeded.connect(show)
        self._job.failed.connect(self._show_fault)
        self._say("Asking the server. It is shown only plain colours, and no frame of yours.")
        self._enable()
        self._job.start()

    def _show_models(self, names: list[str] | None) -> None:
        self._job = None
        self._offer(names or [])
        if names is None:
            self._say("The server lists no models. Check the address, or type the model's name.", is_fault=True)
        else:
            self._say(f"The server has {counted(len(names), 'model')}. Choose one that takes pictures, and test it.")

    def _show_abilities(self, abilities: Abilities) -> None:
        self._job = None
        self._enable()
        self._say(
            " ".join([f"The connection works, and {abilities.dialect.model} takes pictures.", *abilities.describe()])
        )

    def _show_fault(self, message: str) -> None:
        self._job = None
        self._enable()
        self._say(message, is_fault=True)

    def _forget(self) -> None:
        address = self.address
        try:
            forget_server(address)
        except StudioError as error:
            self._show_fault(str(error))
            return
        forget_key(address)
        self.forgotten.append(address.url)
        self._show_server()
        self._say("The server, its key and your leave to send it frames are forgotten.")

    def _stop(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = None

    def _say(self, text: str, *, is_fault: bool = False) -> None:
        self.outcome.setText(text[0].upper() + text[1:])
        self.outcome.setObjectName("warning" if is_fault else "")
        self.outcome.style().polish(self.outcome)
