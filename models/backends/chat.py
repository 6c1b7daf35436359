"""Back ends that take any question in words, about any few pictures or about none."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from commentary_studio.core.generation.settings import Precision
from commentary_studio.core.jobs.messages import Report
from commentary_studio.core.media.reader import Picture
from commentary_studio.core.servers.wire import LARGEST_SIDE
from commentary_studio.models.backends.base import Backend, Claim, Question, Sampling, Verdict, truth_question
from commentary_studio.models.language.sentences import first_sentence

_IN_ORDER = "These are frames of one video, in order."


@dataclass(frozen=True, eq=False)
class Prompt:
    text: str
    pictures: tuple[Picture, ...] = ()  # Frames of one video, in time order.
    opening: str = ""  # The words that the answer must begin with.
    most_tokens: int = 48
    preamble: str = ""  # It goes before the text, and only once before a list of questions.
    largest_side: int = LARGEST_SIDE  # Larger pictures are shrunk.
    wants_whole_rows: bool = False  # The answer may have several. If it is cut off, its last is left out.

    @property
    def whole_text(self) -> str:
        return f"{self.preamble}\n\n{self.text}" if self.preamble else self.text

    def kept_of(self, answer: str, *, is_cut_off: bool) -> str:
        return answer.rpartition("\n")[0] if is_cut_off and self.wants_whole_rows else answer


class ChatBackend(ABC):
    """A subclass answers and weighs prompts. It is given many at once, so that it can batch them or overlap them."""

    most_pictures = 1  # In one prompt. It is known once `prepare` has run.

    @abstractmethod
    def prepare(self, precision: Precision, report: Report) -> str:
        """As `Backend.prepare`."""

    @abstractmethod
    def answer(self, prompts: Sequence[Prompt], sampling: Sampling, on_step: Callable[[], None]) -> list[list[str]]:
        """Each prompt's `sampling.drafts` answers, as the model wrote them, opening included."""

    @abstractmethod
    def weigh(self, prompts: Sequence[Prompt], on_step: Callable[[], None]) -> list[float]:
        """The log-odds of yes over no for each prompt, which asks for one or the other."""

    def describe(
        self, picture: Picture, questions: Sequence[Question], sampling: Sampling, on_step: Callable[[], None]
    ) -> list[list[str]]:
        return self.describe_frames([picture], questions, sampling, on_step)

    def judge(self, picture: Picture, claims: Sequence[Claim], on_step: Callable[[], None]) -> list[Verdict]:
        return self.judge_frames([picture], claims, on_step)[0]

    def describe_frames(
        self,
        pictures: Sequence[Picture],
        questions: Sequence[Question],
        sampling: Sampling,
        on_step: Callable[[], None],
    ) -> list[list[str]]:
        """Frames are shown together if the model takes so many, since only then can it see what moves."""
        if 1 < len(pictures) <= self.most_pictures:
            prompts = [Prompt(f"{_IN_ORDER} {own.text}", tuple(pictures), own.opening) for own in questions]
        else:
            prompts = [Prompt(own.text, (picture,), own.opening) for picture in pictures for own in questions]
        return [[first_sentence(text) for text in texts] for texts in self.answer(prompts, sampling, on_step)]

    def judge_frames(
        self, pictures: Sequence[Picture], claims: Sequence[Claim], on_step: Callable[[], None]
    ) -> list[list[Verdict]]:
        """Each frame's verdicts, every one on that frame alone."""
        statements = list(dict.fromkeys(claim.statement for claim in claims))
        prompts = [Prompt(truth_question(statement), (picture,)) for picture in pictures for statement in statements]
        agreements = iter(self.weigh(prompts, on_step))
        by_frame = [{statement: next(agreements) for statement in statements} for _ in pictures]
        return [[Verdict(found[claim.statement]) for claim in claims] for found in by_frame]


def describe_all(
    backend: Backend,
    pictures: Sequence[Picture],
    questions: Sequence[Question],
    sampling: Sampling,
    on_step: Callable[[], None],
) -> list[list[str]]:
    """Any back end's answers about several frames, in one go if it can do that."""
    if isinstance(backend, ChatBackend):
        return backend.describe_frames(pictures, questions, sampling, on_step)
    return [answers for picture in pictures for answers in backend.describe(picture, questions, sampling, on_step)]


def judge_all(
    backend: Backend, pictures: Sequence[Picture], claims: Sequence[Claim], on_step: Callable[[], None]
) -> list[list[Verdict]]:
    """Any back end's verdicts on each of several frames, in one go if it can do that."""
    if isinstance(backend, ChatBackend):
        return backend.judge_frames(pictures, claims, on_step)
    return [backend.judge(picture, claims, on_step) for picture in pictures]
