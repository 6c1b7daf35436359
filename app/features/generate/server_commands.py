"""Setting up a model server, and asking before frames leave this computer."""

from dataclasses import dataclass

from commentary_studio.app.services.commands import Commands
from commentary_studio.app.services.dialogs import Dialogs
from commentary_studio.core.catalogue.models import AUTOMATIC
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.jobs.messages import Job
from commentary_studio.core.preferences import Preferences
from commentary_studio.core.runs.model_choice import ModelChoice
from commentary_studio.core.servers.address import KEY_VARIABLE, parse_address
from commentary_studio.core.servers.keys import keep_key
from commentary_studio.core.servers.known import allow_frames, may_see_frames, remember_model


@dataclass(kw_only=True, eq=False)
class ServerCommands(Commands):
    dialogs: Dialogs
    preferences: Preferences

    def edit(self) -> None:
        from commentary_studio.app.features.generate.server_dialog import ServerDialog  # It loads the HTTP library.

        dialog = ServerDialog(self.dialogs.parent)
        is_accepted = dialog.ask()
        if self.preferences.generation.server in dialog.forgotten:
            self._use(ModelChoice(AUTOMATIC))
        if not is_accepted:
            return
        address = dialog.address
        key = dialog.key.text().strip()
        if key and not keep_key(address, key):
            self.session.messages.notify(
                f"This system has no keyring, so the key is kept only until you quit. Set {KEY_VARIABLE} to keep it."
            )
        remember_model(address, dialog.model_name)
        self._use(ModelChoice(dialog.model_name, address.url))

    def may_run(self, job: Job) -> bool:
        """Every model job passes here, so no way of starting one can skip the question."""
        settings = getattr(job, "settings", None)
        if not (isinstance(settings, GenerationSettings) and settings.server):
            return True
        address = parse_address(settings.server)
        if may_see_frames(address):
            return True
        danger = "" if address.is_encrypted else " They are not encrypted, so others on the network could see them."
        question = (
            f"Frames of your video, its notes and its lines will be sent to {address.place}, "
            f"which is another computer.{danger}\n\nYou will not be asked again for this server."
        )
        is_allowed = self.dialogs.confirm("Send frames to another computer?", question, "Send Frames")
        if is_allowed:
            with self.session.messages.reporting():
                allow_frames(address)
        return is_allowed

    def _use(self, choice: ModelChoice) -> None:
        self.preferences.generation = choice.set_in(self.preferences.generation)
        self.preferences.save()
        self.session.messages.say(f"The commentary model is now {choice.label}.")
