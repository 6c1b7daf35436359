"""`voices`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from commentary_studio.app.cli.console import say
from commentary_studio.core.base.wording import counted
from commentary_studio.core.domain.languages import language_code
from commentary_studio.core.tts import kokoro_files
from commentary_studio.core.tts.speaker import Speaker
from commentary_studio.core.tts.voice_choice import in_order_for


def voices(
    language: Annotated[str, typer.Option(help="List this language's voices first.")] = "en",
    add: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Copy in Kokoro's voices, and its model, from this folder.")
    ] = None,
) -> None:
    """List the voices that `speak` can use."""
    if add:
        say(f"Added {counted(kokoro_files.add_from(add), 'voice')} to {kokoro_files.own_folder()}")
        return
    with closing(Speaker()) as speaker:
        found, advice = speaker.voices()
    for voice in in_order_for(language_code(language), found):
        print(f"{voice.name:32} {voice.title}")
    for text in advice:
        say(text)
