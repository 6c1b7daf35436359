"""What several drafts agree on is likelier to be in the picture than what one of them says."""

from collections.abc import Sequence

from commentary_studio.models.backends.base import Candidate
from commentary_studio.models.language.sentences import Draft, sentences_in
from commentary_studio.models.runtime.embedding import SentenceEmbedder


def rank(drafts: Sequence[Draft], embedder: SentenceEmbedder) -> list[Candidate]:
    sources = {sentence: draft for draft in reversed(drafts) for sentence in sentences_in(draft)}
    if not sources:
        return []
    agreement = embedder.embed([s.text for s in sources]) @ embedder.embed([d.text for d in drafts]).T
    scores = agreement.mean(1).tolist()
    candidates = [Candidate(s, score, draft.text) for (s, draft), score in zip(sources.items(), scores, strict=True)]
    return sorted(candidates, key=lambda candidate: -candidate.score)


def rank_whole(texts: Sequence[str], embedder: SentenceEmbedder) -> list[str]:
    if not texts:
        return []
    vectors = embedder.embed(texts)
    order = (vectors @ vectors.mean(0)).argsort(descending=True, stable=True)
    return list(dict.fromkeys(texts[index] for index in order))
