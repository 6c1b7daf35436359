from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
import torch
from scripted import SCRIPTED_MODEL
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    AutoConfig,
    AutoTokenizer,
    CLIPImageProcessorPil,
    CLIPVisionConfig,
    LlamaConfig,
    LlavaConfig,
    LlavaForConditionalGeneration,
    LlavaProcessor,
    PreTrainedTokenizerFast,
)

import commentary_studio
from commentary_studio import Notes, StudioError
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.generation.jobs import GenerateJob
from commentary_studio.core.jobs.lines import Collector
from commentary_studio.core.media.reader import VideoReader
from commentary_studio.core.runs.models import find_model
from commentary_studio.models.backends import smolvlm_files
from commentary_studio.models.backends.decoding import attempts_at, write
from commentary_studio.models.backends.smolvlm_files import config_in
from commentary_studio.models.observers import detr_graph
from commentary_studio.models.observers.detector import Detector
from commentary_studio.models.observers.loading import load_detectors
from commentary_studio.models.observers.watcher import Watcher
from commentary_studio.models.pipeline.generation import generate_lines
from commentary_studio.models.runtime import conversion
from commentary_studio.models.runtime.conversion import Weights
from commentary_studio.models.runtime.devices import Batches
from commentary_studio.models.runtime.loading import model_cache
from commentary_studio.models.runtime.onnx_graph import Graph
from commentary_studio.models.runtime.torch_graph import TorchSession
from support import DATA, SMALL_MODEL, cues, ffmpeg, ignore, needs_data

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def small_model(precision, device="cpu"):
    model = model_cache.get(find_model(SMALL_MODEL, "utterance"), torch.device(device), ignore)
    model.prepare(precision, ignore)
    return model


def seen_and_expected(model, picture):
    """A frame's tokens, and the odds after two questions and after two answers that fork from the first."""
    [tokens] = model.see([picture])
    tree = model.new_tree([tokens])
    questions = [model.asking("What is this?"), model.asking("Who drives?")]
    answers = [model.asking("What is this?", opening) for opening in ("A", "The")]
    return tokens.float().cpu(), torch.cat([tree.log_odds(questions), tree.log_odds(answers)]).cpu()


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_quick_precision_sees_and_expects_what_transformers_does(sample, device):
    with VideoReader(sample) as reader, torch.inference_mode():
        picture = reader.picture_at(2000, (512, 512))
        wanted = seen_and_expected(small_model("full", device), picture)
        found = seen_and_expected(model := small_model("auto", device), picture)
    assert model.engine.number_format != "float32"
    assert torch.cosine_similarity(wanted[0], found[0]).mean() > 0.98
    # The mean, since processors round 8 bits differently and any one near tie can fall far the other way.
    assert (wanted[1].exp() * (wanted[1] - found[1])).sum(1).mean() < 0.1


@pytest.mark.slow
def test_the_config_and_the_tokenizer_are_read_as_transformers_reads_them():
    folder = model_folder(find_model(SMALL_MODEL, "utterance"), ignore)
    ours, theirs = config_in(folder), AutoConfig.from_pretrained(folder)
    for part in ("text_config", "vision_config"):
        fields = msgspec.structs.asdict(getattr(ours, part))
        names = fields.keys() - {"rope_theta", "rope_scaling"}
        assert {name: getattr(getattr(theirs, part), name) for name in names} == {name: fields[name] for name in names}
    ours, theirs = smolvlm_files.Tokenizer(folder), AutoTokenizer.from_pretrained(folder)
    text = "<|im_start|>Ünï 2:1<end_of_utterance>\n<global-img><fake_token_around_image>"
    for literal in (False, True):
        expected = theirs.encode(text, add_special_tokens=False, split_special_tokens=literal)
        assert ours.encode(text, literal=literal) == expected


@pytest.mark.slow
def test_the_rough_view_vector_is_near_the_exact_one(sample):
    extractor = load_detectors(torch.device("cpu"), ignore).extractor()
    with VideoReader(sample) as reader:
        pictures = [reader.picture_at(time_ms, extractor.input_size(16, 9)) for time_ms in (3000, 9000)]
    rough = np.stack([extractor.embed_roughly(picture) for picture in pictures])
    assert (rough * extractor.embed(pictures)).sum(1).min() > 0.98


@pytest.mark.slow
def test_a_comma_cannot_end_a_draft_before_it_has_said_anything():
    vocabulary = model_cache.get(find_model(SMALL_MODEL, "utterance"), torch.device("cpu"), ignore).vocabulary
    comma = vocabulary.stops[1]
    for text, is_allowed in [("A chef", False), ("A man is walking down a dark", False), ("A man is in a car", True)]:
        assert vocabulary.rules(()).allowed_after(vocabulary.spell(text))[comma] == is_allowed


@pytest.mark.slow
@torch.inference_mode()
def test_packed_decoding_says_what_transformers_says():
    model = small_model("full")
    rules = model.vocabulary.rules(())
    groups = [
        attempts_at(model.asking(text), rules, 3, 0) for text in ("Name an animal and what it does.", "Who bakes?")
    ]
    attempts = [attempt for group in groups for attempt in group]
    write(model.new_tree([]), attempts, model.vocabulary.stops, 12, lambda: None)
    for greedy, *_ in groups:
        prompt = [*model.tokenizer.encode("<|im_start|>User:"), *greedy.question]
        logits = model.engine.network(input_ids=torch.tensor([prompt + greedy.tokens])).logits[0, len(prompt) - 1 : -1]
        allowed = [rules.allowed_after(greedy.tokens[:index]) for index in range(len(logits))]
        assert logits.masked_fill(~torch.stack(allowed), -torch.inf).argmax(1).tolist() == greedy.tokens


def test_a_conversion_is_made_once_and_again_if_a_byte_of_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(conversion, "converted_folder", lambda: tmp_path)
    weight, given = (np.random.default_rng(0).normal(size=size).astype("f4") for size in ((32, 128), (1, 4, 128)))
    given[0, 0, 0], made = 5000, []

    def convert():
        made.append(graph := Graph())
        graph.output(graph.linear(graph.input("x"), weight))
        return graph.serialise()

    def product():
        return conversion.session_for("product", convert, ignore).run(None, {"x": given})[0]

    with ThreadPoolExecutor(3) as pool:  # As processes that start together would.
        first, *_ = pool.map(lambda _: product(), range(3))
    assert np.abs(first - given @ weight.T)[0, 1:].max() < 1  # The huge value has not spoilt the other rows.
    assert (np.array_equal(product(), first), len(made)) == (True, 1)
    [file] = tmp_path.glob("*.onnx")
    (content := bytearray(file.read_bytes()))[-1000] ^= 1
    file.write_bytes(content)
    assert (np.array_equal(product(), first), len(made)) == (True, 2)


@pytest.mark.empty_caches
def test_generating_starts_at_the_playhead_and_other_settings_watch_nothing_again(sample, monkeypatch, scripted):
    generate_lines(GenerateJob(str(sample), scripted, start_ms=12_400), made := Collector(ignore))
    starts = [line.start_ms for line in made.lines]
    assert starts[0] == 12_000 and 0 in starts
    assert all(one[1] <= other[0] for one, other in zip(cues(made.track), cues(made.track)[1:], strict=False))
    monkeypatch.setattr(Watcher, "observe", lambda *given: pytest.fail("a frame was watched again"))
    assert commentary_studio.generate(sample, utterance_model=SCRIPTED_MODEL, talkativeness=0, seed=5).utterances


@pytest.mark.empty_caches
def test_an_unchanged_picture_is_looked_at_once_and_the_silence_explained(tmp_path, sample, monkeypatch, scripted):
    ffmpeg("-i", sample, "-vf", "trim=end_frame=1,loop=-1:1", "-t", 20, still := tmp_path / "still.mp4")
    watched = []
    detector = load_detectors(torch.device("cpu"), ignore).detector
    monkeypatch.setattr(type(detector), "detect", lambda self, picture: watched.append(picture) or ())
    with pytest.warns(UserWarning, match="nothing moves in it, as in a still picture"):
        assert len(commentary_studio.generate(still, utterance_model=SCRIPTED_MODEL).utterances) <= 1
    assert len(watched) == 1


def test_batches_halve_until_they_fit():
    def work(batch):
        if len(batch) > room:
            raise torch.OutOfMemoryError
        return [2 * item for item in batch]

    room, batches = 3, Batches(16)
    assert (batches.map(work, range(11)), batches.size) == (list(range(0, 22, 2)), 2)
    room = 0
    with pytest.raises(StudioError, match="memory ran out"):
        batches.map(work, range(11))


@needs_cuda
def test_batches_back_off_from_a_real_lack_of_memory():
    each = torch.cuda.mem_get_info()[0] // 5
    batches = Batches(16)
    assert (
        len(
            batches.map(
                lambda batch: [len(torch.empty(len(batch), each, dtype=torch.uint8, device="cuda"))] * len(batch),
                range(16),
            )
        )
        == 16
    )
    assert batches.size == 4


@torch.no_grad()
def teach(network, following):
    """Each token is then followed by the one that `following` has at its index, whatever came before."""
    decoder = network.model.language_model
    for layer in decoder.layers:
        layer.self_attn.o_proj.weight.zero_()
        layer.mlp.down_proj.weight.zero_()
    torch.nn.init.eye_(decoder.embed_tokens.weight)
    network.lm_head.weight.zero_()
    network.lm_head.weight[following, range(len(following))] = 10


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_another_architecture_can_be_named(tmp_path, sample, scripted, device):
    words = ["<unk>", "<image>", "</s>", "a", "dog", "cat", "runs", "jumps", "is", "."]
    plain = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "<unk>"))
    plain.pre_tokenizer, plain.decoder = pre_tokenizers.Whitespace(), decoders.WordPiece()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=plain, unk_token="<unk>", pad_token="</s>", extra_special_tokens={"image_token": "<image>"}
    )
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = LlavaConfig(
        vision_config=CLIPVisionConfig(image_size=32, patch_size=16, **size),
        text_config=LlamaConfig(vocab_size=len(words), **size),
        image_token_index=1,
    )
    network = LlavaForConditionalGeneration(config)
    sentence = {"a": "cat", "cat": "jumps", "jumps": "."}
    teach(network, [words.index(sentence.get(word, "a")) for word in words])
    network.save_pretrained(tmp_path / "llava")
    template = (
        "{% for part in messages[0].content %}{{ '<image> ' if part.type == 'image' else part.text }}{% endfor %}"
    )
    images = CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32)
    LlavaProcessor(images, tokenizer, 16, "default", template, num_additional_image_tokens=1).save_pretrained(
        tmp_path / "llava"
    )

    notes, spans = Notes(topic="<image>"), [(0, 5000), (6000, 11_000)]
    track = commentary_studio.generate(
        sample, utterance_model=str(tmp_path / "llava"), spans_ms=spans, notes=notes, device=device
    )
    assert [line[:2] for line in cues(track)] == spans
    assert track.utterances[0].details["raw"] == track.utterances[0].text == "A cat jumps."


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_detector_finds_the_same_in_pytorch_which_is_how_it_runs_on_a_gpu(device):
    folder = model_folder(find_model("detr", "detector"), lambda event: None)
    with VideoReader(DATA / "unedited/room2-fall-12.mp4") as reader:
        picture = reader.picture_at(1000)
    detector = Detector(folder, torch.device("cpu"))
    expected = detector.detect(picture)
    detector._session = TorchSession(detr_graph.convert(Weights(folder)), torch.device(device))
    found = detector.detect(picture)
    assert "person" in [own.label for own in found] == [own.label for own in expected]
    assert np.allclose([own.box for own in found], [own.box for own in expected], atol=0.01)
