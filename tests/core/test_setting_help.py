import pytest

from commentary_studio.app.cli.application import run
from commentary_studio.core.runs.config import make_config, parse_settings, presets
from commentary_studio.core.runs.run import list_runs
from commentary_studio.core.runs.setting_help import meaning_of, settings_file


@pytest.mark.parametrize(("kind", "preset"), [(kind, name) for kind, own in presets().items() for name in own])
def test_a_presets_file_explains_every_setting_and_reads_back_whole(kind, preset):
    config = make_config(kind, preset)
    text = settings_file(config)
    assert make_config(kind, None, parse_settings(text)) == config
    comments = " ".join(row.removeprefix("# ") for row in text.splitlines() if row.startswith("#"))
    assert f"{preset}: " in comments
    assert all(meaning_of(kind, name) in comments for name in config.__struct_fields__)


def test_a_changed_setting_reads_back_too():
    config = make_config("utterance", "paper", {"encoder": 'C:\\модели\\"bert" 😀', "feature_fps": 3.75})
    assert make_config("utterance", None, parse_settings(settings_file(config))) == config


def test_the_command_prints_the_chosen_settings_and_starts_no_run(tmp_path, capsys):
    (changes := tmp_path / "changes.toml").write_text("epochs = 7")
    with pytest.raises(SystemExit) as exit_:
        run(["train", "timing", "--preset", "paper", "--config", str(changes), "--show-settings"])
    printed = make_config("timing", None, parse_settings(capsys.readouterr().out))
    assert (exit_.value.code or 0, printed, list_runs()) == (0, make_config("timing", "paper", {"epochs": 7}), [])
