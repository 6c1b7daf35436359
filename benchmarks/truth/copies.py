"""Makes the mirrored, reversed, portrait and panned copies with FFmpeg."""

import subprocess
from itertools import pairwise
from pathlib import Path

from benchmarks.truth.videos import EXCERPT_MS, PORTRAIT_CENTRES, STILLS, Case, Still

PAN_RATE = 15
PAN_SECONDS = (0, 2, 3, 5, 7, 9, 10, 12)  # Zoom in, rest, pan away, rest, pan back, tilt up, zoom out.
WIDE_ZOOM = 1.1
CLOSE_ZOOM = 2.6  # Close enough for the window to fit beside the person.
SHAKE = 0.006  # Of the picture's size: about as much as a hand-held phone.


def ensure_video(case: Case) -> Path:
    """The case's file. A copy is made on first use."""
    if case.path.is_file():
        return case.path
    case.path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = case.path.with_suffix(".part.mp4")
    source = ["-t", str(EXCERPT_MS / 1000), "-i", str(case.source)]
    encoding = ["-an", "-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-pix_fmt", "yuv420p"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *source, "-vf", _filter(case), *encoding, unfinished], check=True)
    return unfinished.replace(case.path)


def _filter(case: Case) -> str:
    if case.kind == "panned":
        return _panning_filter(STILLS[case.original])
    if case.kind == "portrait":
        return f"crop=w=2*trunc(ih*9/32):h=ih:x=iw*{PORTRAIT_CENTRES[case.original]}-ow/2:y=0"
    return {"excerpt": "null", "mirrored": "hflip", "reversed": "reverse"}[case.kind]


def _panning_filter(still: Still) -> str:
    edge = 0.5 / CLOSE_ZOOM + SHAKE  # The nearest that the window's middle comes to the picture's edge.
    away = edge if still.x > 0.5 else 1 - edge
    zoom = _glide([WIDE_ZOOM, *[CLOSE_ZOOM] * 6, WIDE_ZOOM])
    x = _glide([0.5, still.x, still.x, away, away, still.x, still.x, 0.5])
    y = _glide([0.5, *[still.y] * 5, edge, 0.5])
    left = f"iw*({x}-0.5/zoom+{SHAKE}*sin(on*0.9)*cos(on*0.37))"
    top = f"ih*({y}-0.5/zoom+{SHAKE}*sin(on*1.3)*cos(on*0.23))"
    frames = PAN_SECONDS[-1] * PAN_RATE
    one_frame = f"trim=start={still.seconds},trim=end_frame=1,setpts=0"
    widescreen = "crop=w=iw:h='min(ih,iw*9/16)':y=0,scale=1920:1080,setsar=1"
    return f"{one_frame},{widescreen},zoompan=z='{zoom}':x='{left}':y='{top}':d={frames}:s=768x432:fps={PAN_RATE}"


def _glide(values: list[float]) -> str:
    """An FFmpeg expression that passes through the values at `PAN_SECONDS`."""
    terms = [str(values[0])]
    for (start, first), (end, last) in pairwise(zip(PAN_SECONDS, values, strict=True)):
        terms.append(f"({last - first:.4f})*clip((on/{PAN_RATE}-{start})/{end - start},0,1)")
    return "+".join(terms)
