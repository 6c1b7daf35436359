"""Bringing HDR and rare colour spaces into BT.709, which every screen and player shows."""

from functools import cache
from pathlib import Path

import av
import numpy as np

from commentary_studio.core.base.cache import used
from commentary_studio.core.base.files import write_atomically
from commentary_studio.core.base.folders import cache_folder
from commentary_studio.core.media.filtering import Filter

# These numbers are those of ITU-T H.273.
BT709 = 1
UNSPECIFIED = 2
BT601 = 6
_YCGCO = 8
_BT2020 = 9
_PQ = 16
_HLG = 18
# FFmpeg's scaler refuses these matrices, so each is read as the nearest that it takes.
_NEAREST_MATRIX = {3: UNSPECIFIED, 12: BT709, 13: BT709, 16: _YCGCO, 17: _YCGCO} | dict.fromkeys(
    (10, 11, 14, 15), _BT2020
)

_WHITE_NITS = 203  # What paper white is graded to, by ITU-R BT.2408.
_PEAK_NITS = 1000
_KNEE = 0.5  # Of white. Anything darker keeps its brightness, and the highlights share what is left.
_LUT_SIDE = 33
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_AS_BT709: Filter = "setparams", {"color_primaries": "bt709", "color_trc": "bt709"}


def mend_matrix(frame: av.VideoFrame) -> None:
    frame.colorspace = _NEAREST_MATRIX.get(frame.colorspace, frame.colorspace)


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (_PQ, _HLG)


def to_usual_colours(frame: av.VideoFrame) -> list[Filter]:
    """There are no filters for a frame that has usual colours already."""
    if frame.colorspace == _YCGCO:
        even = "crop", {"w": "floor(iw/2)*2", "h": "floor(ih/2)*2"}
        return [even, _AS_BT709, ("colorspace", {"all": "bt709", "fast": "1"})]
    if is_hdr(frame):
        table = _tone_table(int(frame.color_trc), cache_folder() / "colour")
        return [("format", {"pix_fmts": "gbrp10le"}), ("lut3d", {"file": str(table)}), _AS_BT709]
    return []


def _tone_table(transfer: int, folder: Path) -> Path:
    path = folder / f"transfer-{transfer}.cube"
    if not used(path).is_file():
        write_atomically(path, _cube(transfer))
    return path


@cache
def _cube(transfer: int) -> bytes:
    """FFmpeg's own tone mapping takes seconds to start, and dims a film that does not state its peak."""
    steps = np.linspace(0, 1, _LUT_SIDE)
    signal = np.stack(np.meshgrid(steps, steps, steps, indexing="ij")[::-1], -1).reshape(-1, 3)  # Red runs fastest.
    nits = _pq_nits(signal) if transfer == _PQ else _hlg_nits(signal)
    light = (nits @ _BT2020_TO_BT709.T).clip(0) / _WHITE_NITS
    brightest = light.max(1, keepdims=True).clip(1e-9)
    shown = (light * _compressed(brightest) / brightest).clip(0, 1) ** (1 / 2.4)
    rows = (f"{red:.4f} {green:.4f} {blue:.4f}" for red, green, blue in shown.tolist())
    return "\n".join([f"LUT_3D_SIZE {_LUT_SIDE}", *rows, ""]).encode()


def _compressed(light: np.ndarray) -> np.ndarray:
    """Reinhard's curve above the knee, which reaches 1 at the peak."""
    over = (light - _KNEE).clip(0) / (1 - _KNEE)
    peak = (_PEAK_NITS / _WHITE_NITS - _KNEE) / (1 - _KNEE)
    return np.asarray(light.clip(max=_KNEE) + (1 - _KNEE) * (over * (1 + over / peak**2) / (1 + over)).clip(max=1))


def _pq_nits(signal: np.ndarray) -> np.ndarray:
    """The constants of this and the next are those of ITU-R BT.2100."""
    root = signal ** (1 / 78.84375)
    return np.asarray(10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125))


def _hlg_nits(signal: np.ndarray) -> np.ndarray:
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return np.asarray(_PEAK_NITS * scene * (scene @ _BT2020_LUMINANCE)[:, None] ** 0.2)
