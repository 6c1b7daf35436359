from types import SimpleNamespace

import pytest
import torch
from huggingface_hub import constants
from local_hub import serving, write_sharded_model
from tiny_models import save_qwen

from commentary_studio import StudioError
from commentary_studio.app.cli import doctor_checks, models
from commentary_studio.core.catalogue.downloads import installed_folder, model_folder
from commentary_studio.core.catalogue.models import DEFAULT_UTTERANCE, find_pretrained
from commentary_studio.core.catalogue.storage import export_models, import_models, remove_model
from commentary_studio.core.jobs.messages import Notice
from commentary_studio.models.backends.chat import Prompt
from commentary_studio.models.runtime import devices, fitting
from commentary_studio.models.runtime.fitting import automatic_model
from commentary_studio.models.runtime.loading import ModelCache
from support import ignore

CUDA = torch.device("cuda")
COMMIT = "c" * 40
GIB = 2**30


@pytest.fixture(autouse=True)
def new_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HOME", str(tmp_path))  # Or removing a model would remove the real one's conversions.
    monkeypatch.setattr(fitting, "_chosen", {})


@pytest.fixture
def gpu(monkeypatch):
    memory = SimpleNamespace(free=23 * GIB, ours=0)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (memory.free, 80 * GIB))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: memory.ours)
    return memory


@pytest.fixture
def files(tmp_path):
    return write_sharded_model(tmp_path / "published")


@pytest.fixture
def hub(files):
    with serving(files, COMMIT):
        yield


def chosen(device=CUDA, preset="best", **options):
    events = []
    row = automatic_model(device, preset, events.append, **options)
    return row.name, [event.text for event in events if isinstance(event, Notice)]


@pytest.mark.parametrize(("device", "preset"), [("cpu", "best"), ("mps", "fast"), ("cuda", "fast")])
def test_the_small_model_is_for_the_cpu_and_the_fast_preset(gpu, hub, device, preset):
    assert chosen(torch.device(device), preset) == (DEFAULT_UTTERANCE, [])


@pytest.mark.parametrize(
    ("free", "precision", "expected"),
    [
        (5, "auto", DEFAULT_UTTERANCE),
        (7, "auto", "qwen3.5-2b"),
        (11, "auto", "qwen3.5-4b"),
        (23, "auto", "qwen3.5-9b"),
        (23, "full", "qwen3.5-4b"),
        (78, "auto", "qwen3.5-27b"),
    ],
)
def test_a_gpu_gets_the_largest_model_that_fits(gpu, hub, free, precision, expected):
    gpu.free = free * GIB
    assert chosen(precision=precision) == (expected, [])


@pytest.mark.parametrize(
    ("installed", "precision", "expected"),
    [
        (8, "auto", DEFAULT_UTTERANCE),
        (16, "auto", "qwen3.5-2b"),
        (24, "auto", "qwen3.5-4b"),
        (24, "full", "qwen3.5-2b"),
        (48, "auto", "qwen3.5-9b"),
        (128, "auto", "qwen3.5-27b"),
    ],
)
def test_a_mac_gets_the_largest_model_that_fits_its_gpus_share(hub, monkeypatch, installed, precision, expected):
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: installed * GIB * 2 // 3)
    assert [chosen(torch.device("mps"), precision=precision) for _ in range(2)] == [(expected, [])] * 2


def test_doctor_names_the_model_for_the_gpu_and_downloads_nothing(gpu, hub, monkeypatch):
    monkeypatch.setattr(devices, "best_device", lambda: CUDA)
    with pytest.raises(StudioError, match=r"is Qwen3\.5 9B.*models download qwen3\.5-9b "):
        doctor_checks._models()
    assert installed_folder(find_pretrained("qwen3.5-9b", "utterance")) is None


@pytest.mark.parametrize(
    ("device", "names", "expected"),
    [
        ("cpu", None, [DEFAULT_UTTERANCE, "detr", "dinov2-small", "siglip2", "xclip"]),
        ("cuda", None, [DEFAULT_UTTERANCE, "detr", "dinov2-small", "siglip2", "xclip", "qwen3.5-9b"]),
        ("cuda", ["auto"], ["qwen3.5-9b"]),
    ],
)
def test_downloading_fetches_the_model_that_auto_will_use(gpu, monkeypatch, device, names, expected):
    fetched = []
    monkeypatch.setattr(devices, "best_device", lambda: torch.device(device))
    monkeypatch.setattr(models, "model_folder", lambda row, report: fetched.append(row.name))
    models.download(names)
    assert fetched == expected


def test_our_own_memory_does_not_change_the_choice_but_another_programs_does(gpu, hub):
    gpu.free = 22.1e9
    assert chosen()[0] == "qwen3.5-9b"
    gpu.ours = 21e9
    gpu.free = 0.5e9  # CUDA's libraries hold the rest.
    assert chosen()[0] == "qwen3.5-9b"
    gpu.ours = 0
    gpu.free = 12e9
    assert chosen()[0] == "qwen3.5-4b"


@pytest.mark.parametrize(
    ("on_disk", "expected"),
    [
        ((), DEFAULT_UTTERANCE),
        (("smolvlm2-256m",), "smolvlm2-256m"),
        ((DEFAULT_UTTERANCE, "qwen3.5-2b", "qwen3.5-4b", "qwen3.5-27b"), "qwen3.5-4b"),
    ],
)
def test_a_failed_download_is_said_and_the_best_model_on_disk_is_used(gpu, files, on_disk, expected):
    with serving(files, COMMIT, refused=["Qwen3.5-9B"]):
        for name in on_disk:
            model_folder(find_pretrained(name, "utterance"), ignore)
        name, [notice] = chosen()
    assert name == expected
    assert notice.startswith(f"{find_pretrained(expected, 'utterance').title} is used instead of Qwen3.5 9B")
    assert "did not supply it" in notice


@pytest.mark.slow
def test_a_sharded_qwen_is_chosen_downloaded_carried_and_loaded(gpu, tmp_path):
    with serving(save_qwen(tmp_path / "qwen", "qwen3_5"), COMMIT):
        row = automatic_model(CUDA, "auto", ignore)
    export_models([row], tmp_path / "stick", ignore)
    remove_model(row)
    import_models(tmp_path / "stick", ignore)
    assert len(list(installed_folder(row).glob("*.safetensors"))) > 1
    backend = ModelCache().get(row, torch.device("cpu"), ignore)
    backend.prepare("auto", ignore)
    assert abs(backend.weigh([Prompt("Yes or no?")], lambda: None)[0]) > 0


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_really_holding_half_the_gpu_does_not_change_the_choice(hub):
    before = chosen()
    held = torch.empty(torch.cuda.mem_get_info()[0] // 2, dtype=torch.uint8, device=CUDA)
    assert chosen() == before
    del held
