import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from scripted import SCRIPTED_MODEL

import commentary_studio
from commentary_studio import Notes, StudioError
from commentary_studio.core.domain.evidence import evidence_of
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.runs.models import find_model
from commentary_studio.models.features.stream import FeatureStream
from commentary_studio.models.observers.loading import load_detectors
from commentary_studio.models.observers.stream import ObservationStream
from commentary_studio.models.observers.timeline import Timeline
from commentary_studio.models.runtime.loading import model_cache
from support import DATA, SMALL_MODEL, cues, ffmpeg, ignore, needs_data

CPU = torch.device("cpu")


def loaded(name, kind):
    return model_cache.get(find_model(name, kind), CPU, ignore)


def generate(path, **options):
    return commentary_studio.generate(path, **{"utterance_model": SMALL_MODEL, "device": "cpu"} | options)


@pytest.mark.slow
@pytest.mark.empty_caches
def test_features_are_cached_by_content_and_damage_is_recomputed(tmp_path, sample, home):
    def watch(path):
        steps = []
        with VideoReader(path) as reader:
            [chunk] = FeatureStream(reader, loaded("dinov2-small", "features"), steps.append, pytest.fail)
        return chunk.vectors, bool(steps)

    first, computed = watch(sample)
    renamed, recomputed = watch(shutil.copy(sample, tmp_path / "renamed.mp4"))
    next(home.rglob("*.safetensors")).write_bytes(b"damaged")
    assert (computed, recomputed, watch(sample)[1]) == (True, False, True)
    assert first.shape == (24, 384)
    assert np.array_equal(first, renamed)


@pytest.mark.slow
@needs_data
def test_notes_steer_real_commentary():
    def line_with(notes):
        [line] = generate(DATA / "unedited/v_PlayingFlute_g05_c02.avi", spans_ms=[(0, 3000)], notes=notes).utterances
        return line

    notes = Notes(topic="a music lesson", names=("Ana",))
    line = line_with(notes)
    assert line.text == "Ana is playing the flute."

    line = line_with(replace(notes, avoid=("flutes",)))
    assert "music lesson" in line.details["prompt"]
    assert "flute" not in " ".join([line.text, line.details["raw"], *line.details.get("alternatives", ())])


@pytest.mark.slow
@needs_data
def test_a_fall_is_told_when_it_happens():
    lines = commentary_studio.generate(DATA / "unedited/room2-fall-12.mp4", device="cpu").utterances
    [last] = (line for line in lines if "falls to the floor" in line.text)
    assert 6000 <= last.start_ms <= 8000
    assert {"pose", "model"} <= {finding.witness for finding in evidence_of(last).findings}


@pytest.mark.slow
@needs_data
def test_panning_over_a_still_person_makes_no_event(tmp_path):
    pan = "trim=start=4.5,trim=end_frame=1,loop=-1:1,setpts=N/30/TB,crop=iw/2:ih:t*iw/12:0"
    ffmpeg("-i", DATA / "unedited/room2-fall-12.mp4", "-vf", pan, "-t", 6, panned := tmp_path / "panned.mp4")
    with VideoReader(panned) as reader:
        timeline = Timeline(reader.info.width / reader.info.height)
        for observation in ObservationStream(reader, load_detectors(CPU, ignore), ignore, pytest.fail).starting_at(0):
            timeline.add(observation)
    timeline.end_shot()
    assert any(tracked.kind == "person" for time_ms in range(0, 6000, 500) for tracked in timeline.objects_at(time_ms))
    assert timeline.events == []


@pytest.mark.slow
def test_the_best_preset_sees_several_frames(sample, scripted):
    [line] = generate(sample, spans_ms=[(6000, 11_000)], preset="best").utterances
    assert len(set(line.details["frames_ms"])) == 4
    assert "boat" in line.text


def test_a_truncated_video_gets_commentary_for_what_decodes(tmp_path, sample, scripted):
    ffmpeg("-i", sample, "-c", "copy", "-movflags", "+faststart", cut := tmp_path / "cut.mp4")
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 5])
    with pytest.warns(UserWarning, match="cut short"):
        lines = cues(generate(cut, utterance_model=SCRIPTED_MODEL))
    assert "car" in lines[0][2]
    assert lines[-1][1] < 12_000


def test_a_video_shorter_than_a_second_gets_a_line(tmp_path, sample, scripted):
    ffmpeg("-i", sample, "-t", 0.4, tmp_path / "short.mp4")
    with pytest.warns(UserWarning, match="shorter than a sentence"):
        assert len(generate(tmp_path / "short.mp4", utterance_model=SCRIPTED_MODEL).utterances) == 1


def test_spans_past_the_end_are_told_of_once(sample, scripted):
    spans = [(start, start + 4000) for start in (30_000, 40_000, 50_000)]
    with pytest.warns(UserWarning, match="Spans that start after Sample.mp4 ends") as caught:
        assert generate(sample, spans_ms=spans, utterance_model=SCRIPTED_MODEL).utterances == ()
    assert len(caught) == 1


def test_a_blank_video_gets_no_invented_line(tmp_path, scripted):
    ffmpeg("-f", "lavfi", "-i", "color=black:d=3", tmp_path / "black.mp4")
    with pytest.warns(UserWarning, match="Nothing was found to say about black.mp4: its picture is blank"):
        assert generate(tmp_path / "black.mp4", utterance_model=SCRIPTED_MODEL).utterances == ()


@pytest.mark.slow
def test_a_folder_that_is_no_model_is_named(tmp_path, sample):
    with pytest.raises(StudioError, match="is not a model"):
        generate(sample, utterance_model=str(tmp_path))


@pytest.mark.slow
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_cuda_defaults_to_the_best_preset(sample):
    track = generate(sample, device="cuda")
    assert track.origin["preset"] == "best"
    assert "car" in track.utterances[0].text
