"""Whole jobs on a server: a real llama.cpp, and a mock for faults and for what only a large model can do."""

from dataclasses import replace

import pytest
from mock_server import GERMAN, error, pictures_of, text_of

import commentary_studio
from benchmarks.llama_server import is_set_up, llama_server
from commentary_studio import Notes, StudioError
from commentary_studio.app.cli.speak import speak
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.runs.model_choice import settings_for_rewording
from commentary_studio.core.servers.address import KEY_VARIABLE, Address, parse_address
from commentary_studio.core.servers.known import allow_frames, remember_model
from commentary_studio.models.backends.server import connect
from commentary_studio.models.pipeline.model_set import ModelSet
from support import DATA, SMALL_MODEL, cues, ignore, needs_data, studio, track_of

needs_llama = pytest.mark.skipif(not is_set_up("conda", SMALL_MODEL), reason="run scripts/get_llama_cpp first")
CAR = [(0, 5000)]


@pytest.fixture
def generate(server, sample, scripted):
    return lambda **options: commentary_studio.generate(sample, server=server.url, **options)


@pytest.mark.slow
@needs_data
@needs_llama
def test_a_real_llama_cpp_server_describes_a_real_video(monkeypatch, scripted):
    def generate(**options):
        video = DATA / "unedited/v_PlayingViolin_g11_c02.avi"
        return commentary_studio.generate(video, spans_ms=[(0, 4000)], preset="fast", server=running.url, **options)

    monkeypatch.setenv("MTMD_BACKEND_DEVICE", "BLAS")  # That build's own kernels use nothing newer than SSE3.
    with llama_server("conda", SMALL_MODEL, "--threads", "1", key="right") as running:
        monkeypatch.setenv(KEY_VARIABLE, "wrong")
        with pytest.raises(StudioError, match="did not accept the key"):
            generate()
        monkeypatch.setenv(KEY_VARIABLE, "right")
        with pytest.raises(StudioError, match=f"has no model 'qwen'. Choose from {SMALL_MODEL}"):
            generate(utterance_model="qwen")
        track = generate(writer="built-in")  # The trial's frames would take this server minutes.
        abilities = connect(parse_address(running.url), SMALL_MODEL, ignore).abilities
        with pytest.raises(StudioError, match="could not write Japanese"):
            generate(language="ja")
    [line] = track.utterances
    assert "violin" in line.text
    assert abilities.has_probabilities
    assert (track.origin["server"], track.origin["utterance_model"]) == (running.url, SMALL_MODEL)
    with pytest.raises(StudioError, match="No server answers"):
        generate()


@pytest.mark.slow
@needs_llama
def test_a_real_llama_cpp_server_without_its_vision_file_is_said_to_take_only_text(sample):
    with (
        llama_server("conda", SMALL_MODEL, "--threads", "1", sees=False) as running,
        pytest.raises(StudioError, match="takes only text"),
    ):
        commentary_studio.generate(sample, server=running.url)


def test_a_bare_server_still_gives_checked_lines(generate, server):
    def fault(request):
        if len(pictures_of(request)) > 1 or "logprobs" in request:
            return error(400, "logprobs and several images are not supported")
        if "Answer each" in text_of(request):
            return 200, {"choices": [{"message": {"content": "Sure!"}}]}, {}
        return error(503) if server.in_flight > 1 else None

    server.fault = fault
    server.delay = 0.02
    [line] = generate(spans_ms=CAR).utterances
    assert (line.text.startswith("Look, "), evidence_of(line).confidence > 0.9) == (True, True)


def test_lines_are_in_the_language_or_are_left_out(generate, server):
    server.write = lambda prompt, fact, seed: f"„{GERMAN['car']}“" if "car" in fact and "in German" in prompt else fact
    track = generate(language="German")
    assert ([line.text for line in track.utterances], track.origin["language"]) == ([GERMAN["car"]], "de")


def test_a_served_model_that_knows_only_english_refuses(generate, server):
    server.knows_german = False
    with pytest.raises(StudioError, match="large could not write German"):
        generate(language="de")


@pytest.mark.parametrize(
    ("option", "message"),
    [("--language=fr", "writes only English, and not French"), ("--style=documentary", "cannot follow the brief")],
)
def test_the_built_in_model_refuses_what_it_cannot_do_before_it_loads(option, message):
    result = studio("generate", "absent.mp4", option, "--device", "cpu")
    assert (result.returncode, message in result.stderr) == (2, True)


@pytest.mark.slow
def test_finished_lines_outlast_the_server_and_the_key_reaches_no_file(server, sample, scripted, tmp_path, home):
    def go_away(request):
        is_writing = "Write the commentary" in text_of(request)
        if is_writing and any(picture[-20:].mean() < 40 for picture in pictures_of(request)):  # The rocket's night sky.
            server.stop()
            raise ConnectionResetError

    server.fault = go_away
    server.key = "sk-very-secret"
    outputs = "-o", tmp_path / "lines.json", "--project", tmp_path / "p.commentary"
    result = studio("generate", sample, "--server", server.url, *outputs, **{KEY_VARIABLE: server.key})
    assert (result.returncode, "No server answers" in result.stderr) == (2, True)
    [track] = commentary_studio.read(tmp_path / "p.commentary")[0].tracks
    assert "car" in track.utterances[0].text
    assert cues(commentary_studio.read(tmp_path / "lines.json")[0].tracks[0]) == cues(track)
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert server.key.encode() not in stored + result.stderr.encode()


def test_the_key_goes_to_a_tracks_server_only_if_the_user_named_it_or_set_it_up(server, scripted, monkeypatch):
    def keys_sent(usual):
        server.keys_given.clear()
        ModelSet(settings_for_rewording(track, usual), Notes(), ignore)
        return server.keys_given

    monkeypatch.setenv(KEY_VARIABLE, "secret")
    track = track_of(origin={"utterance_model": "large", "server": server.url, "withholds_key": False})
    assert keys_sent(scripted) == keys_sent(replace(scripted, server="http://localhost:9/v1")) == {""}
    allow_frames(parse_address(server.url))
    assert keys_sent(scripted) == {""}
    assert keys_sent(replace(scripted, server=server.url)) == {"secret"}
    remember_model(parse_address(server.url), "large")
    assert keys_sent(scripted) == {"secret"}


def test_fitting_sends_nothing_to_another_computer_that_only_the_track_names(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Address, "is_this_computer", False)  # The mock on loopback plays that part.
    lines = (0, 1500, "A very long line that nobody could ever say in so short a time as this."), (1600, 2900, "Next.")
    commentary_studio.write(
        track_of(*lines, origin={"utterance_model": "large", "server": server.url}), tmp_path / "a.json"
    )
    speak(tmp_path / "a.json", tmp_path / "a.wav", fit=True)
    assert (server.keys_given, "give --server" in capsys.readouterr().err) == (set(), True)
