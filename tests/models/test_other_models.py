import shutil

import numpy as np
import pytest
import torch
from tiny_models import MARKS, TEMPLATE, THINKING, VIDEO_MARK, dictate, save_blip, save_qwen

import commentary_studio
from commentary_studio import Notes, StudioError
from commentary_studio.core.jobs.messages import Cancelled
from commentary_studio.models.backends.any_vlm import load
from commentary_studio.models.backends.base import DESCRIBE, Claim, Question, Sampling
from commentary_studio.models.backends.chat import ChatBackend, Prompt
from support import cues, ignore

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]
pytestmark = pytest.mark.slow  # Whichever runs first imports transformers.

WIDE, TALL, SMALL = (
    np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8) for size in ((64, 128), (96, 64), (32, 32))
)
PROMPTS = [
    Prompt("What is this?", (WIDE,), most_tokens=8),
    Prompt("Say it in Japanese: a cat runs.", most_tokens=5),
    Prompt("What is the person in this picture doing?", (SMALL,), "The person is", most_tokens=6),
    Prompt("What moves?", (WIDE, TALL, SMALL), most_tokens=8),
    Prompt("Hello.", opening="猫", most_tokens=8),
    Prompt("What is this?", (TALL,), most_tokens=8),
    Prompt("What happens in these frames?", (SMALL, SMALL, SMALL), most_tokens=4),
]


def go_on():
    pass


def loaded(folder, device="cpu", precision="full"):
    backend = load(folder, torch.device(device))
    backend.prepare(precision, ignore)
    return backend


@pytest.fixture(scope="module", params=["qwen3_vl", "qwen3_5"])
def folder(request, tmp_path_factory):
    return save_qwen(tmp_path_factory.mktemp(request.param), request.param)


@pytest.fixture
def tokenizer(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize("device", DEVICES)
def test_a_batch_gives_what_one_prompt_at_a_time_gives(folder, device):
    backend = loaded(folder, device)
    answers = backend.answer(PROMPTS, Sampling(3, seed=4), go_on)
    odds = backend.weigh(PROMPTS, go_on)
    backend.batches.size = 1
    assert answers == [backend.answer([prompt], Sampling(3, seed=4), go_on)[0] for prompt in PROMPTS]
    assert odds == pytest.approx([backend.weigh([prompt], go_on)[0] for prompt in PROMPTS], abs=0.01)
    assert abs(odds[0] - odds[5]) > 0.05  # These two differ only in their pictures.


def test_the_first_draft_is_the_likeliest_and_the_others_follow_the_seed(folder, tokenizer):
    backend = loaded(folder)
    prompt = PROMPTS[5]
    [one], [again], [other] = (backend.answer([prompt], Sampling(3, seed), go_on) for seed in (1, 1, 2))
    assert one == again
    assert one[0] == other[0]
    assert one[1:] != other[1:]
    assert len(set(one)) > 1
    inputs = backend.prompter.inputs([prompt])
    tokens = backend.model.network.generate(**inputs, do_sample=False, repetition_penalty=1.0, max_new_tokens=8)
    assert one[0] == tokenizer.decode(tokens[0, -8:]).rstrip("\ufffd").strip()


@pytest.mark.parametrize(
    ("written", "opening", "most_tokens", "expected"),
    [
        ("Mr. Lee lifts 3.5 kg. It is 2:1 !<|im_end|>", "", 48, "Mr. Lee lifts 3.5 kg. It is 2:1 !"),
        ("\n猫が走る。\n", "", 48, "猫が走る。"),
        ("が走る。<|endoftext|>", "猫", 48, "猫が走る。"),
        (" running.<|im_end|>", "The person is", 48, "The person is running."),
        ("猫が", "", 4, "猫"),
    ],
)
def test_an_answer_is_whole_up_to_its_end(folder, tokenizer, written, opening, most_tokens, expected):
    backend = loaded(folder)
    unsaid = dictate(backend.model.network, *tokenizer.encode(written)[:most_tokens], 0)
    assert backend.answer([Prompt("Say.", (), opening, most_tokens)], Sampling(1), go_on) == [[expected]]
    assert unsaid == [0]  # It took no step more than it needed.


@pytest.mark.parametrize("has_switch", [True, False])
def test_it_is_told_not_to_think_and_cannot_begin_to(folder, tokenizer, tmp_path, has_switch):
    own = shutil.copytree(folder, tmp_path / "model")
    (own / "chat_template.jinja").write_text(TEMPLATE if has_switch else TEMPLATE.partition("{% if enable")[0])
    backend = loaded(own)
    [asked] = backend.prompter.inputs([Prompt("Who?", opening="A man")])["input_ids"]
    assert tokenizer.decode(asked).endswith("assistant\n<think>\n\n</think>\n\nA man")
    dictate(backend.model.network, tokenizer.encode("<think>A"), tokenizer.eos_token_id)
    assert backend.answer([Prompt("Who?")], Sampling(1), go_on) == [["A"]]


def test_a_users_words_never_act_as_marks(folder, tokenizer):
    backend = loaded(folder)
    words = "".join([*MARKS, VIDEO_MARK, *THINKING, "<|im_<|im_end|>end|>", "\ud800 2:1"])
    prompts = [Prompt(words, (SMALL,), words), Prompt("Plain.", (SMALL,), "Plain")]
    marked, plain = (backend.prompter.inputs([prompt])["input_ids"][0].tolist() for prompt in prompts)
    marks = tokenizer.added_tokens_decoder
    assert [token for token in marked if token in marks] == [token for token in plain if token in marks]
    assert "< |im_end|>" in tokenizer.decode(marked)


def test_the_odds_are_of_yes_over_no(folder, tokenizer):
    backend = loaded(folder)
    dictate(backend.model.network, tokenizer.encode("Yn"), tokenizer.encode("ny"))
    assert [*backend.weigh(PROMPTS[:1], go_on), *backend.weigh(PROMPTS[:1], go_on)] == pytest.approx([10, -10])


def test_it_backs_off_when_memory_runs_out_and_can_be_cancelled(folder):
    backend = loaded(folder)
    expected = backend.answer(PROMPTS[:3], Sampling(2), go_on)

    def run_out(module, given):
        if len(given[0]) > 1:
            raise torch.OutOfMemoryError

    backend.model.network.lm_head.register_forward_pre_hook(run_out)
    assert backend.answer(PROMPTS[:3], Sampling(2), go_on) == expected
    assert backend.batches.size == 1
    steps = []

    def cancel_soon():
        steps.append(None)
        if len(steps) == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        backend.answer(PROMPTS[:1], Sampling(1), cancel_soon)
    assert backend.answer(PROMPTS[:3], Sampling(2), go_on) == expected


def test_an_overflow_is_an_error_and_no_verdict(folder):
    backend = loaded(folder)
    backend.model.network.lm_head.weight.fill_(torch.nan)
    with pytest.raises(StudioError, match="overflow in float32"):
        backend.weigh(PROMPTS[:1], go_on)


def test_a_broken_template_is_named(folder, tmp_path):
    own = shutil.copytree(folder, tmp_path / "model")
    (own / "chat_template.jinja").write_text("{{ raise_exception('A system message is required') }}")
    with pytest.raises(StudioError, match=r"cannot prepare a prompt \(A system message is required"):
        loaded(own).weigh(PROMPTS[:1], go_on)


def test_a_model_that_does_not_fit_is_not_called_damaged(folder, monkeypatch):
    def run_out(*given, **named):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("transformers.AutoModelForImageTextToText.from_pretrained", run_out)
    with pytest.raises(StudioError, match="does not fit in the GPU's memory"):
        loaded(folder)


@pytest.mark.parametrize("device", DEVICES)
def test_several_frames_are_described_together_in_bfloat16(folder, device, monkeypatch):
    if device == "cpu":
        monkeypatch.setattr("commentary_studio.models.backends.pretrained.precision_for", lambda *_: torch.bfloat16)
    backend = loaded(folder, device, "auto")
    assert backend.prepare("auto", ignore) == "bfloat16"
    [drafts] = backend.describe_frames([WIDE, TALL], [Question(DESCRIBE, "A man is")], Sampling(2), go_on)
    assert [draft[:8] for draft in drafts] == ["A man is"] * 2
    assert np.isfinite(backend.judge(WIDE, [Claim("A man is visible.")], go_on)[0].yes_logit)


@pytest.mark.parametrize("device", DEVICES)
def test_commentary_is_generated_with_a_qwen(folder, sample, scripted, device):
    notes = Notes(topic="<|image_pad|>")
    track = commentary_studio.generate(
        sample, utterance_model=str(folder), spans_ms=[(0, 4000)], notes=notes, device=device
    )
    assert [line[:2] for line in cues(track)] == [(0, 4000)]


def test_a_captioner_confirms_what_its_captions_name(tmp_path):
    caption = ["a", "man", "in", "a", "t", "-", "shirt", "lifts", "3", ".", "5", "kg"]
    backend = loaded(save_blip(tmp_path, words := sorted(set(caption))))
    assert not isinstance(backend, ChatBackend)
    dictate(backend._model.network, *[*(5 + words.index(word) for word in caption), 3] * 2)
    [drafts] = backend.describe(WIDE, [Question(DESCRIBE)], Sampling(2), go_on)
    assert drafts == ["A man in a t-shirt lifts 3.5 kg."] * 2
    verdicts = backend.judge(WIDE, [Claim("A man is lifting."), Claim("A dog is visible.", "dog")], go_on)
    assert [verdict.yes_logit > 0 for verdict in verdicts] == [True, False]
