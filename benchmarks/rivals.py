"""The built-in back end beside llama.cpp and plain transformers, all given the work that real videos call for.

Run `scripts/get_llama_cpp --native` first.

The pipeline's requests about three videos are recorded, and each engine then does them with SmolVLM2 500M, 64 tokens
for a frame and the same number of threads. Only the built-in back end merges alike patches of a frame.

llama.cpp keeps each frame's prefix, writes a question's drafts together and uses flash attention. It would encode each
frame twice, so that script patches it to encode each once. Its time for seeing includes reading the frame's tokens,
which the other two do while drafting or judging.
"""

import argparse
import base64
import io
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import httpx2
import numpy as np
import torch
from PIL import Image, ImageOps

from benchmarks.common import DATA
from benchmarks.llama_server import llama_server
from commentary_studio.core.base.folders import HOME_VARIABLE
from commentary_studio.core.catalogue.downloads import model_folder
from commentary_studio.core.catalogue.models import DEFAULT_UTTERANCE
from commentary_studio.core.generation.jobs import GenerateJob
from commentary_studio.core.generation.settings import GenerationSettings
from commentary_studio.core.runs.models import find_model
from commentary_studio.models.backends.base import DESCRIBE, Claim, Question, Sampling, truth_question
from commentary_studio.models.backends.decoding import LEAST_ODDS, TEMPERATURE
from commentary_studio.models.backends.smolvlm import SmolVlm
from commentary_studio.models.pipeline.generation import generate_lines
from commentary_studio.models.runtime.loading import load_network, model_cache

CPU = torch.device("cpu")
ROW = find_model(DEFAULT_UTTERANCE, "utterance")
VIDEOS = "unedited/room2-fall-12.mp4", "unedited/v_PlayingFlute_g05_c02.avi", "videos/v_ZNVhz7ctTq0.mp4"
STEPS = "seeing", "drafting", "judging"
SIZE = 512, 512
MOST_TOKENS = 16
STOPS = ".", ",", " while"
ONE_DRAFT = Sampling(1)


@dataclass
class Call:
    """One thing that the pipeline asked of its back end."""

    picture: np.ndarray
    questions: Sequence[Question] = ()
    sampling: Sampling = ONE_DRAFT
    claims: Sequence[Claim] = ()

    @property
    def scorings(self) -> list[Question]:
        """The prompts whose next token is read: one for each claim's yes or no, and one for each keyword."""
        asked = [Question(truth_question(claim.statement)) for claim in self.claims]
        begun = [
            Question(DESCRIBE, claim.statement.rpartition(f" {claim.keyword}")[0])
            for claim in self.claims
            if claim.keyword
        ]
        return list(dict.fromkeys([*asked, *begun]))


class Engine(Protocol):
    def see(self, picture: np.ndarray) -> None: ...

    def draft(self, call: Call) -> list[str]: ...

    def judge(self, call: Call) -> None: ...


def ignore(*_: object) -> None:
    pass


def rest_of_prompt(question: Question) -> str:
    return f"{question.text}<end_of_utterance>\nAssistant:{' ' if question.opening else ''}{question.opening}"


def record_work(videos: Sequence[Path], model: SmolVlm) -> list[list[Call]]:
    """The calls about each frame, which is padded to the square that the model sees."""
    by_frame: dict[bytes, list[Call]] = defaultdict(list)

    def noting(method: Callable[..., Any], as_call: Callable[..., Call]) -> Callable[..., Any]:
        def noted(picture: np.ndarray, *given: Any) -> Any:
            square = np.asarray(ImageOps.pad(Image.fromarray(picture), SIZE, Image.Resampling.LANCZOS))
            by_frame[square.tobytes()].append(as_call(square, *given[:-1]))
            return method(picture, *given)

        return noted

    model.describe = noting(model.describe, Call)
    model.judge = noting(model.judge, lambda picture, claims: Call(picture, claims=claims))
    for video in videos:
        generate_lines(GenerateJob(str(video), GenerationSettings(device="cpu")), ignore)
    del model.describe, model.judge
    return list(by_frame.values())


class Ours:
    """It reads a frame's 70 tokens along with the first question, so that time counts as drafting or judging."""

    def __init__(self, model: SmolVlm) -> None:
        self._model = model

    def see(self, picture: np.ndarray) -> None:
        self._model.describe(picture, [], Sampling(1), ignore)

    def draft(self, call: Call) -> list[str]:
        answers = self._model.describe(call.picture, call.questions, call.sampling, ignore)
        return [text for texts in answers for text in texts]

    def judge(self, call: Call) -> None:
        self._model.judge(call.picture, call.claims, ignore)


class LlamaCpp:
    """Its own endpoint takes the same prompts. It keeps a frame's prefix, and writes a question's drafts together."""

    def __init__(self, url: str) -> None:
        self._http = httpx2.Client(base_url=url.removesuffix("/v1"), timeout=300, trust_env=False)
        self._marker = self._http.get("/props").json()["media_marker"]
        self._picture = ""
        self.frame_tokens = 0

    def see(self, picture: np.ndarray) -> None:
        file = io.BytesIO()
        Image.fromarray(picture).save(file, "JPEG", quality=95)
        self._picture = base64.b64encode(file.getvalue()).decode()
        self.frame_tokens = self._complete("\n", n_predict=0)["tokens_evaluated"]

    def draft(self, call: Call) -> list[str]:
        options = {"n_predict": MOST_TOKENS, "stop": STOPS, "temperature": TEMPERATURE, "min_p": LEAST_ODDS}
        return [
            question.opening + answer["content"]
            for question in call.questions
            for answer in self._complete(rest_of_prompt(question), n_cmpl=call.sampling.drafts, seed=0, **options)
        ]

    def judge(self, call: Call) -> None:
        for question in sorted(call.scorings, key=rest_of_prompt):  # In this order, neighbours share the most.
            self._complete(rest_of_prompt(question), n_predict=1, n_probs=5, temperature=0)

    def _complete(self, text: str, **options: Any) -> Any:
        prompt = {"prompt_string": f"<|im_start|>User:{self._marker}{text}", "multimodal_data": [self._picture]}
        return (
            self._http.post("/completion", json={"prompt": prompt, "id_slot": 0, **options}).raise_for_status().json()
        )


class Transformers:
    """In float32. A frame is encoded once, and its questions go through the decoder as one batch."""

    def __init__(self, model: SmolVlm) -> None:
        from transformers import AutoModelForImageTextToText, AutoTokenizer

        self._network = load_network(AutoModelForImageTextToText, model_folder(ROW, ignore), CPU, torch.float32)
        self._tokenizer = AutoTokenizer.from_pretrained(model_folder(ROW, ignore))
        self._stops = [*model.vocabulary.stops, self._tokenizer.convert_tokens_to_ids("<end_of_utterance>")]
        self._frame = torch.zeros(0)

    @torch.inference_mode()
    def see(self, picture: np.ndarray) -> None:
        pixels = torch.tensor(picture).permute(2, 0, 1)[None] / 127.5 - 1
        self._frame = self._network.model.connector(self._network.model.vision_model(pixels).last_hidden_state)

    @torch.inference_mode()
    def draft(self, call: Call) -> list[str]:
        questions = [question for question in call.questions for _ in range(call.sampling.drafts)]
        options = {"do_sample": True, "temperature": TEMPERATURE, "min_p": LEAST_ODDS, "eos_token_id": self._stops}
        written = self._network.generate(**self._inputs(questions), max_new_tokens=MOST_TOKENS, **options)
        texts = self._tokenizer.batch_decode(written, skip_special_tokens=True)
        return [question.opening + text for question, text in zip(questions, texts, strict=True)]

    @torch.inference_mode()
    def judge(self, call: Call) -> None:
        self._network(**self._inputs(call.scorings), logits_to_keep=1)

    def _inputs(self, questions: Sequence[Question]) -> dict[str, torch.Tensor]:
        start = f"<|im_start|>User:<fake_token_around_image><global-img>{'<image>' * 64}<fake_token_around_image>"
        prompts = [start + rest_of_prompt(question) for question in questions]
        given = self._tokenizer(
            prompts, add_special_tokens=False, padding=True, padding_side="left", return_tensors="pt"
        )
        embeddings = self._network.get_input_embeddings()(given["input_ids"])
        embeddings[given["input_ids"] == self._network.config.image_token_id] = self._frame[0].repeat(len(prompts), 1)
        return {"inputs_embeds": embeddings, "attention_mask": given["attention_mask"]}


def replay(name: str, engine: Engine, frames: list[list[Call]]) -> float:
    seconds = dict.fromkeys(STEPS, 0.0)
    drafts = []

    def timed(step: str, work: Callable[[Any], Any], given: object) -> Any:
        began = time.perf_counter()
        result = work(given)
        seconds[step] += time.perf_counter() - began
        return result

    engine.see(np.full((*SIZE, 3), 128, np.uint8))  # To warm it.
    for calls in frames:
        timed("seeing", engine.see, calls[0].picture)
        for call in calls:
            if call.questions:
                drafts += timed("drafting", engine.draft, call)
            else:
                timed("judging", engine.judge, call)
    total = sum(seconds.values())
    steps = "".join(f"{seconds[step]:10.1f}" for step in STEPS)
    print(f"{name:34}{steps}{total:10.1f}{sum(len(text.split()) for text in drafts):15}", flush=True)
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, default=[DATA / name for name in VIDEOS])
    parser.add_argument("--skip-plain", action="store_true", help="leave out plain transformers")
    parser.add_argument("--both", action="store_true", help="also run llama.cpp without flash attention")
    options = parser.parse_args()
    threads = str(torch.get_num_threads())
    model = model_cache.get(ROW, CPU, ignore)
    with tempfile.TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = str(Path(home, "recording"))
        frames = record_work(options.videos, model)
        os.environ[HOME_VARIABLE] = str(Path(home, "replaying"))  # With no image tokens cached.
        calls = [call for each in frames for call in each]
        questions = sum(len(call.questions) for call in calls)
        scorings = sum(len(call.scorings) for call in calls)
        print(
            f"{len(frames)} frames, {questions} questions to draft for, {scorings} prompts to score, {threads} threads"
        )
        print(f"{'Seconds':34}{''.join(f'{step:>10}' for step in (*STEPS, 'in all'))}  words drafted")
        ours = replay("The built-in back end", Ours(model), frames)
    rivals = {}
    for flash in ("on", "off") if options.both else ("on",):
        settings = "--threads", threads, "--parallel", "3", "--kv-unified", "--flash-attn", flash, "--cache-ram", "0"
        with llama_server("native", DEFAULT_UTTERANCE, *settings) as running:
            llama = LlamaCpp(running.url)
            name = f"llama.cpp, flash attention {flash}"
            rivals[name] = replay(name, llama, frames)
    if not options.skip_plain:
        rivals["plain transformers"] = replay("plain transformers", Transformers(model), frames)
    print(f"llama.cpp saw each frame as a prompt of {llama.frame_tokens} tokens, of which 64 are the picture's")
    for name, seconds in rivals.items():
        print(f"The built-in back end is {seconds / ours:.2f} times as fast as {name}")


if __name__ == "__main__":
    main()
