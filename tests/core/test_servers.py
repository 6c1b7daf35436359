import socket
import threading
import time
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_server import error, pictures_of

from commentary_studio import StudioError
from commentary_studio.core.jobs.messages import Cancelled
from commentary_studio.core.servers import client as client_module
from commentary_studio.core.servers.address import KEY_VARIABLE, parse_address
from commentary_studio.core.servers.client import Client
from commentary_studio.core.servers.keys import keep_key, key_for
from commentary_studio.core.servers.probing import choose_model, find_abilities
from commentary_studio.core.servers.wire import Dialect

QUESTION = Dialect("large").request("Answer yes or no. Is it?", most_tokens=1)


def go_on():
    pass


def client_of(server, key=""):
    return Client(parse_address(server.url), key)


def abilities_of(server):
    return find_abilities(client_of(server), "large", go_on)


@pytest.mark.parametrize(
    ("typed", "url", "is_here"),
    [
        ("localhost:11434", "http://localhost:11434/v1", True),
        (" http://127.0.0.1:8080/v1/chat/completions ", "http://127.0.0.1:8080/v1", True),
        ("http://[::1]:8000/", "http://[::1]:8000/v1", True),
        ("HTTPS://Models.example/openai/v1/", "https://models.example/openai/v1", False),
        ("http://localhost.example", "http://localhost.example/v1", False),
    ],
)
def test_addresses_are_taken_as_people_type_them(typed, url, is_here):
    assert (parse_address(typed).url, parse_address(typed).is_this_computer) == (url, is_here)


@pytest.mark.parametrize(
    "typed",
    ["https://me:secret@a.example", "https://a.example/v1?key=secret", "secret.example", "ftp://secret", "h:secret"],
)
def test_an_address_that_is_unclear_or_holds_a_key_is_refused_without_being_quoted(typed):
    with pytest.raises(StudioError, match="address") as caught:
        parse_address(typed)
    assert "secret" not in str(caught.value)


@given(st.text(alphabet="ah:/.[]1@?% \n", max_size=14), st.sampled_from(["", "http://"]))
def test_any_address_is_refused_or_reads_back_the_same(text, scheme):
    try:
        address = parse_address(scheme + text)
    except StudioError:
        return
    assert parse_address(address.url) == address


def test_a_key_comes_from_the_environment_or_the_window_and_no_error_quotes_it(server, monkeypatch):
    address = parse_address(server.url)
    server.key = "right"
    with pytest.raises(StudioError, match=f"needs a key.*{KEY_VARIABLE}"):
        choose_model(client_of(server, key_for(address)), "auto", go_on)
    monkeypatch.setenv(KEY_VARIABLE, "sk-wrong\n")
    with pytest.raises(StudioError, match="did not accept the key") as caught:
        choose_model(client_of(server, key_for(address)), "auto", go_on)
    assert "sk-wrong" not in str(caught.value)
    assert keep_key(address, "right") is False  # The tests have no keyring.
    assert choose_model(client_of(server, key_for(address)), "auto", go_on) == "large"


def test_a_model_is_never_swapped_for_another(server):
    server.models = ["qwen3-vl:latest", "/models/Small.gguf"]
    client = client_of(server)
    assert [choose_model(client, name, go_on) for name in ("qwen3-vl", "small")] == server.models
    for name, problem in (("llava", "has no model 'llava'"), ("auto", "has several models")):
        with pytest.raises(StudioError, match=f"{problem}. Choose from qwen3-vl:latest"):
            choose_model(client, name, go_on)


def test_a_server_that_is_down_is_said_to_be(server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        client = Client(parse_address(f"127.0.0.1:{deaf.getsockname()[1]}"), "")
        with pytest.raises(StudioError, match="No server answers at http"):
            choose_model(client, "auto", go_on)


def test_all_that_a_full_server_can_do_is_found(server):
    found = abilities_of(server)
    assert (found.most_pictures, found.has_probabilities, found.parallel, found.takes_lists) == (16, True, 4, True)


def test_all_that_a_bare_server_lacks_is_found(server):
    def fault(request):
        if "max_tokens" in request:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in request or "chat_template_kwargs" in request:
            return error(400, "Invalid request.")
        if len(pictures_of(request)) > 1:
            return error(400, "At most 1 image(s) may be provided in one prompt.")
        return error(429) if server.in_flight > 1 else None

    server.fault = fault
    server.delay = 0.05
    server.gives_odds = False
    found = abilities_of(server)
    assert (found.most_pictures, found.has_probabilities, found.parallel) == (1, False, 1)
    assert found.dialect.request("Well?", most_tokens=3).keys() == {"model", "messages", "max_completion_tokens"}


def test_a_model_that_must_think_first_is_given_the_tokens_for_it(server):
    def think(request):
        content = "<think>Hm" if request["max_tokens"] < 1000 else "<think>Hm, no.</think> Green"
        return 200, {"choices": [{"message": {"content": content}}]}, {}

    server.fault = think
    request = abilities_of(server).dialect.request("Well?", most_tokens=3)
    assert client_of(server).complete(request, go_on).text == "Green"


@pytest.mark.parametrize(
    "refusal", [error(400, "not a multimodal model"), error(500, "image input is not supported"), None]
)
def test_a_text_only_model_is_said_to_be_even_if_it_only_ignores_pictures(server, refusal):
    server.sees = False
    server.fault = lambda request: refusal if pictures_of(request) else None
    with pytest.raises(StudioError, match=r"large at 127.0.0.1:\d+ takes only text"):
        abilities_of(server)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(server, as_date):
    allowed_at = int(time.time()) + 1 if as_date else time.time() + 0.3
    wait = formatdate(allowed_at, usegmt=True) if as_date else 0.3
    server.fault = lambda request: error(429, Retry_After=wait) if len(server.requests) == 1 else None
    assert client_of(server).complete(QUESTION, go_on).text == "yes"
    assert (len(server.requests), time.time() >= allowed_at) == (2, True)


@pytest.mark.parametrize(
    ("fault", "tries", "message"),
    [
        (error(502, "bad gateway"), 4, "keeps failing .502: bad gateway"),
        (error(429, Retry_After=3600), 1, "asks for a wait of 60 minutes"),
        (error(429, "insufficient_quota"), 1, "no credit left"),
        (error(307, Location="/elsewhere"), 1, "redirects elsewhere"),
        ((200, "<html>", {}), 1, "does not answer as the OpenAI chat API"),
    ],
)
def test_only_what_may_pass_is_tried_again(server, fault, tries, message):
    server.fault = lambda request: fault
    with pytest.raises(StudioError, match=message):
        client_of(server).complete(QUESTION, go_on)
    assert len(server.requests) == tries


def test_a_failure_and_a_time_out_are_tried_again(server, monkeypatch):
    monkeypatch.setattr(client_module, "PATIENCE_SECONDS", 0.5)
    faults = iter([lambda: error(500), lambda: time.sleep(1)])
    server.fault = lambda request: next(faults, lambda: None)()
    assert client_of(server).complete(QUESTION, go_on).text == "yes"
    assert len(server.requests) >= 3


def test_requests_overlap_up_to_the_limit_and_answers_keep_their_order(server):
    server.delay = 0.1
    client = client_of(server)
    client.parallel = 3
    questions = [Dialect("large").request(f"Answer yes or no. {word}?", most_tokens=1) for word in ("elephant", "cat")]
    lanes = client.complete_all([[question] for question in questions * 4], go_on)
    assert ([lane[0].text for lane in lanes], server.most_in_flight) == (["no", "yes"] * 4, 3)


def test_cancelling_does_not_wait_for_the_server_and_sends_nothing_more(server):
    def cancel_once_sent():
        if server.requests:
            raise Cancelled

    released = threading.Event()
    server.fault = lambda request: released.wait(20) and None
    client = client_of(server)
    with pytest.raises(Cancelled):
        client.complete_all([[QUESTION]] * 5, cancel_once_sent)
    assert server.in_flight == 1
    released.set()
    client.complete(QUESTION, go_on)
    assert len(server.requests) == 2
