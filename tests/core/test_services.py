"""Hosted services and Ollama, as mocks that replay the replies which their documents and bug reports show."""

import json
import threading
import time

import numpy as np
import pytest
from mock_server import MockServer, _Handler, error, pictures_of, text_of

from commentary_studio import StudioError
from commentary_studio.core.servers import yes_no
from commentary_studio.core.servers.address import parse_address
from commentary_studio.core.servers.client import Client
from commentary_studio.core.servers.probing import choose_model, find_abilities, list_models
from commentary_studio.core.servers.wire import Dialect, as_data_url
from commentary_studio.models.language.sentences import first_sentence

KEY = "sk-very-secret"
QUESTION = Dialect("large").request("Answer yes or no. Is it?", most_tokens=20)


class PageHandler(_Handler):
    def do_GET(self):
        if page := self.server.pages.get(self.path.partition("?")[0]):
            self._send(*page(self.headers))
        else:
            super().do_GET()


class Service(MockServer):
    """It has pages of its own, and may count a picture's tokens as it likes."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = PageHandler
        self.pages = {}
        self.count_tokens = lambda pictures: 64 * len(pictures)

    def publish(self, path, body):
        self.pages[path] = lambda headers: (200, body, {})

    def reply(self, request):
        tokens = len(text_of(request).split()) + self.count_tokens(pictures_of(request))
        return super().reply(request) | {"usage": {"prompt_tokens": tokens}}


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr("commentary_studio.core.servers.client.FIRST_WAIT_SECONDS", 0.01)
    running = Service()
    yield running
    running.stop()


@pytest.fixture
def client(service):
    client = Client(parse_address(service.url), KEY)
    yield client
    client.close()


def go_on():
    pass


def answer(content, finish_reason, usage=None, **fields):
    choice = {"message": {"content": content, **fields}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": usage}, {}


def from_provider(status, message, http_status=None):
    """As OpenRouter wraps an error."""
    metadata = {"raw": json.dumps({"error": {"message": message}}), "provider_name": "OpenAI"}
    wrapped = {"code": status, "message": "Provider returned error", "metadata": metadata}
    return http_status or status, {"error": wrapped}, {}


def limits_of(service):
    return [request["max_tokens"] for request in service.requests]


@pytest.mark.parametrize(
    "used_up",
    [
        answer("", "length"),
        answer(None, "MAX_TOKENS"),
        answer("", "length", reasoning="The user asks"),
        answer("<think>The user asks", None),
        (200, {"choices": [{"finish_reason": "length"}]}, {}),
        error(400, "Could not finish the message because max_tokens or model output limit was reached."),
    ],
)
def test_an_answer_that_thinking_used_up_is_asked_again_and_the_allowance_is_kept(service, client, used_up):
    service.fault = lambda request: used_up if request["max_tokens"] < 3000 else None
    assert [client.complete(QUESTION, go_on).text for _ in range(2)] == ["yes", "yes"]
    assert limits_of(service) == [20, 2068, 8212, 8212]
    assert client.thinking_allowance("another") == 0


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens_details": {"reasoning_tokens": 19}},
        {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 30},
    ],
)
def test_an_answer_that_thinking_left_little_room_for_is_asked_again(service, client, usage):
    service.fault = lambda request: answer("Well", "length", usage) if request["max_tokens"] == 20 else None
    assert client.complete(QUESTION, go_on).text == "yes"


@pytest.mark.parametrize("refusal", [None, error(400, "max_tokens is too large")])
def test_a_model_that_only_thinks_is_an_error_that_says_so(service, client, refusal):
    service.fault = lambda request: (request["max_tokens"] > 20 and refusal) or answer("", "length")
    with pytest.raises(StudioError, match="used all its tokens on thinking"):
        client.complete(QUESTION, go_on)
    assert client.thinking_allowance("large") == 0


def test_a_long_answer_is_returned_as_cut_off(service, client):
    assert not client.complete(QUESTION, go_on).is_cut_off
    service.fault = lambda request: answer("<think>\n</think>A dog runs to", "length")
    found = client.complete(QUESTION, go_on)
    assert (found.text, found.is_cut_off, found.is_filtered, len(service.requests)) == ("A dog runs to", True, False, 2)


@pytest.mark.parametrize("empty", [answer("", "stop"), (200, {"choices": []}, {})])
def test_one_empty_answer_passes_but_a_model_that_gives_no_other_is_named(service, client, empty):
    service.fault = lambda request: empty
    assert client.complete(QUESTION, go_on).text == ""
    with pytest.raises(StudioError, match="keeps giving empty answers"):
        client.complete_all([[QUESTION] * 8], go_on)
    with pytest.raises(StudioError, match="gave an empty answer"):
        find_abilities(client, "large", go_on)


@pytest.mark.parametrize(
    "withheld",
    [
        (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT", "index": 0}]}, {}),
        (200, {"choices": [{"finish_reason": "SAFETY", "message": None}]}, {}),
        answer("A man is", "content_filter"),
        answer(None, "stop", refusal="I cannot help with that."),
        (400, {"error": {"code": "content_filter", "message": "The response was filtered."}}, {}),
        (400, {"error": {"code": "content_policy_violation", "message": "Your input image is not allowed."}}, {}),
        (403, {"error": {"code": 403, "message": "Moderation", "metadata": {"flagged_input": "Is it?"}}}, {}),
    ],
)
def test_filtered_answers_are_returned_empty_and_end_nothing(service, client, withheld):
    service.fault = lambda request: withheld if len(service.requests) <= 10 else None
    *filtered, last = client.complete_all([[QUESTION] * 11], go_on)[0]
    assert {(found.text, found.is_filtered, found.is_cut_off) for found in filtered} == {("", True, False)}
    assert (last.text, last.is_filtered) == ("yes", False)


@pytest.mark.parametrize("refuse", [error, from_provider])
@pytest.mark.parametrize("only_with_pictures", [False, True])
def test_forbidden_log_probabilities_are_done_without(service, client, refuse, only_with_pictures):
    def fault(request):
        if "logprobs" in request and (pictures_of(request) or not only_with_pictures):
            return refuse(403, "You are not allowed to request logprobs from this model")
        return None

    service.fault = fault
    found = find_abilities(client, "large", go_on)
    assert (found.has_probabilities, "seed" in found.dialect.options) == (False, True)


@pytest.mark.parametrize(
    ("reason", "message"),
    [("Country, region, or territory not supported", "refused a request .403: Country"), ("Bad API key", "the key")],
)
def test_a_403_is_blamed_on_the_key_only_if_it_is_about_the_key(service, client, reason, message):
    service.fault = lambda request: error(403, reason)
    with pytest.raises(StudioError, match=message):
        find_abilities(client, "large", go_on)
    assert len(service.requests) == 1


def test_no_request_asks_for_fewer_than_16_tokens(service, client):
    too_few = from_provider(400, "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16")
    service.fault = lambda request: too_few if request["max_tokens"] < 16 else None
    found = find_abilities(client, "large", go_on)
    client.complete(found.dialect.request("Answer yes or no.", most_tokens=1), go_on)
    assert (found.most_pictures, found.parallel, min(limits_of(service))) == (16, 4, 16)


@pytest.mark.parametrize(
    ("fault", "tries", "message"),
    [
        (from_provider(502, f"No route for {KEY}", 200), 4, r"keeps failing \(502: No route for \[key\]"),
        (from_provider(429, "Rate-limited upstream", 200), 8, "too busy"),
        (from_provider(400, "The image is too large", 200), 1, "refused a request .400: The image is too large"),
        ((200, {"error": {"code": 402, "message": "Insufficient credits"}}, {}), 1, "no credit left"),
        ((200, {"error": "The model crashed"}, {}), 4, "502: The model crashed"),
        ((200, {"choices": [{"message": {}, "error": {"code": 500, "message": "Lost"}}]}, {}), 4, "500: Lost"),
        (answer("A dog", "error"), 4, "failed while it answered"),
    ],
)
def test_an_error_inside_a_200_is_treated_by_its_own_status(service, client, fault, tries, message):
    service.fault = lambda request: fault
    with pytest.raises(StudioError, match=message) as caught:
        client.complete(QUESTION, go_on)
    assert (len(service.requests), KEY in str(caught.value)) == (tries, False)


def test_anthropics_list_gets_the_key_in_the_header_that_it_wants(service, client):
    def models(headers):
        if headers["Authorization"] or not headers["anthropic-version"]:
            return error(401, "Invalid bearer token")
        return (200, {"data": [{"id": "claude"}]}, {}) if headers["x-api-key"] == KEY else error(401, "invalid key")

    service.pages["/v1/models"] = models
    service.key = KEY
    assert list_models(client, go_on) == ["claude"]
    assert client.complete(QUESTION, go_on).text == "yes"
    for wanted in ("auto", "claude"):
        with pytest.raises(StudioError, match="did not accept the key"):
            choose_model(Client(client.address, "sk-wrong"), wanted, go_on)


def test_a_key_that_may_not_list_models_can_still_use_one(service, client):
    service.pages["/v1/models"] = lambda headers: error(403, "Missing scopes: api.model.read")
    service.fault = lambda request: error(404) if request["model"] != "large" else None
    assert choose_model(client, "large", go_on) == "large"


def test_an_azure_deployment_is_used_though_it_is_not_listed(service, client):
    def fault(request):
        if request["model"] != "films":
            return 404, {"error": {"code": "DeploymentNotFound", "message": "The API deployment does not exist."}}, {}
        return error(400, "Use 'max_completion_tokens' instead.") if "max_tokens" in request else None

    service.models = ["gpt-4o", "gpt-5"]
    service.fault = fault
    assert choose_model(client, "films", go_on) == "films"
    with pytest.raises(StudioError, match="has no model 'flims'"):
        choose_model(client, "flims", go_on)


@pytest.mark.parametrize(("most", "status"), [(1, 500), (2, 400), (5, 400), (10, 413), (15, 400), (20, 400)])
def test_the_number_of_pictures_is_found_in_a_few_requests(service, client, most, status):
    service.fault = lambda request: error(status, "Too many") if len(pictures_of(request)) > most else None
    assert find_abilities(client, "large", go_on).most_pictures == min(most, 16)
    assert len({len(pictures_of(request)) for request in service.requests} - {0, 1}) <= 6


@pytest.mark.parametrize(
    ("context", "thinks", "expected"), [(4096, False, 2), (4096, True, 1), (None, False, 2), (32768, True, 16)]
)
def test_ollama_gets_one_request_at_a_time_and_no_more_than_its_context_holds(
    service, client, context, thinks, expected
):
    loaded = [{"name": "other:latest", "context_length": 512}, {"name": "large:latest", "context_length": context}]
    service.publish("/api/ps", {"models": loaded})
    service.count_tokens = lambda pictures: 1026 * len(pictures)
    thought = answer("", "length", reasoning="Hm")
    service.fault = lambda request: thought if thinks and request["max_tokens"] < 300 else None
    found = find_abilities(client, "large", go_on)
    assert (found.most_pictures, found.parallel, found.is_slow_to_see) == (expected, 1, False)
    assert max(len(pictures_of(request)) for request in service.requests) == expected


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/props", {"total_slots": 2, "default_generation_settings": {"n_ctx": 4096}}),
        ("/v1/models", {"data": [{"id": "large", "max_model_len": 4096}]}),
    ],
)
def test_a_published_context_is_divided_by_what_a_whole_frame_costs(service, client, path, page):
    service.publish(path, page)
    service.count_tokens = lambda pictures: sum((len(picture) // 32) ** 2 for picture in pictures)
    assert find_abilities(client, "large", go_on).most_pictures == 4


@pytest.mark.parametrize(
    ("count_tokens", "expected"),
    [
        (lambda pictures: min(4090, 1024 * len(pictures)), 2),
        (lambda pictures: 256 * len(pictures[:1]), 1),
        (lambda pictures: 1485 if len(pictures) == 1 else 729 * len(pictures), 16),
    ],
    ids=["truncates", "keeps one picture", "spends more on a lone picture"],
)
def test_pictures_that_are_dropped_without_a_word_show_in_the_token_count(service, client, count_tokens, expected):
    service.count_tokens = count_tokens
    assert find_abilities(client, "large", go_on).most_pictures == expected


@pytest.mark.parametrize(("slots", "expected"), [(1, 1), (4, 4)])
def test_queueing_is_not_taken_for_parallel_work(service, client, slots, expected):
    free = threading.Semaphore(slots)

    def work(request):
        with free:
            time.sleep(0.3 if "logprobs" not in request and not pictures_of(request) else 0)

    service.fault = work
    assert find_abilities(client, "large", go_on).parallel == expected


def test_fewer_requests_are_sent_when_llama_cpps_shared_context_fills(service, client):
    service.fault = lambda request: error(500, "Context size has been exceeded.") if service.in_flight > 1 else None
    service.delay = 0.1
    client.parallel = 2
    assert [lane[0].text for lane in client.complete_all([[QUESTION]] * 2, go_on)] == ["yes", "yes"]
    assert client.parallel == 1


@pytest.mark.parametrize(
    "written",
    [
        "Here's a one-sentence description:\n\nA dog runs. It is brown.",
        "Okay, here’s what is happening in the image:\n\n**A dog runs.**\n\nWould you like more?",
        'Sure! Here is a short sentence about it: "A dog runs."',
        "Certainly!\n\n## The scene\n\n* A dog runs.\n* It is brown.",
        "**What happens**\nA dog runs.",
        "**Description:** A dog runs.",
        "Hier ist eine Beschreibung:\nA dog runs.",
    ],
)
def test_a_heading_is_not_taken_for_the_answer(service, client, written):
    service.fault = lambda request: answer(written, "stop")
    assert first_sentence(client.complete(QUESTION, go_on).text) == "A dog runs."


@pytest.mark.parametrize(
    "text", ["A sign reads: stop.", "Here is the score: 2:1.", "A sign reads:", "OK, he says.", ""]
)
def test_a_sentence_with_no_heading_is_kept_whole(text):
    assert first_sentence(text) == text


def test_a_picture_is_shrunk_to_the_side_that_is_asked_for():
    picture = np.zeros((1000, 2000, 3), np.uint8)
    request = Dialect("large").request("?", [as_data_url(picture), as_data_url(picture, 1536)], most_tokens=1)
    assert [sent.shape[:2] for sent in pictures_of(request)] == [(384, 768), (768, 1536)]


def test_a_lists_context_comes_before_its_instruction():
    plain = yes_no.as_list(["Is it?"])
    assert plain.startswith("Answer each")
    assert yes_no.as_list(["Is it?"], context="These are frames.") == f"These are frames.\n{plain}"
