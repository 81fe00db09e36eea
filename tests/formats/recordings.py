"""Make video and sound files with the `ffmpeg` program, and look into them with it and with `ffprobe`.

Those are another build of FFmpeg than PyAV's. Nothing here uses shared.formats.
"""

import json
import random
import re
import struct
import subprocess
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import numpy as np
import pytest
from PIL import Image

from testkit.builders import SECRET, saved, scene
from testkit.programs import program

SIZE = (240, 160)
RATE = 8000
H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none -tag:v hvc1"
VP8 = "-c:v libvpx -deadline realtime -b:v 500k"
VP9 = "-c:v libvpx-vp9 -deadline realtime -pix_fmt yuv420p"
TAGS = " ".join(
    [
        *(f"-metadata {name}={SECRET.decode()}" for name in ("title", "artist", "make", "comment")),
        f"-metadata:s title={SECRET.decode()} -metadata:s handler_name={SECRET.decode()}",
        "-metadata location=+48.8583+002.2945/ -metadata creation_time=2024-05-06T07:08:09Z",
    ]
)
# What a muxer must write, and says nothing of the file's origin.
_STRUCTURAL_TAGS = {
    *(("major_brand", "isom"), ("minor_version", "512"), ("language", "und"), ("vendor_id", "[0][0][0][0]")),
    *(("handler_name", "VideoHandler"), ("handler_name", "SoundHandler")),
    *(("encoder", "Lavf"), ("encoder", "Lavf lame"), ("encoder", "ffmpeg")),
}
_BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


class Turn(NamedTuple):
    degrees_anticlockwise: int = 0
    hflip: bool = False
    vflip: bool = False


AS_A_PHONE = Turn(-90)


def _run(name, arguments, files, output=None):
    command = [program(name), "-v", "error", *arguments.split()]
    with TemporaryDirectory() as folder:
        for file, content in files.items():
            Path(folder, file).write_bytes(content)
        done = subprocess.run(command, cwd=folder, capture_output=True)
        if missing := re.search(r"Unknown encoder '(.+)'", done.stderr.decode(errors="replace")):
            pytest.skip(f"Needs an ffmpeg with {missing[1]}, such as Debian's: `apt-get install ffmpeg`")
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout if output in (None, "-") else Path(folder, output).read_bytes()


def ffmpeg(arguments, **files):
    """Run it beside these files, and return its output: the last argument, which may be "-" for a pipe."""
    return _run("ffmpeg", f"-nostdin {arguments}", files, arguments.split()[-1])


def tone(seconds=2, pitch=440):
    return f"-f lavfi -i sine={pitch}:d={seconds}"


def filmed(pictures, arguments, rate=10, **files):
    """The pictures are the first input."""
    raw = "-f rawvideo -pix_fmt rgb24 -s {}x{}".format(*pictures[0].size)
    frames = b"".join(picture.tobytes() for picture in pictures)
    return ffmpeg(f"{raw} -r {rate} -i frames {arguments}", frames=frames, **files)


def still(arguments, size=SIZE, **files):
    """Two seconds of `builders.scene`."""
    return filmed([scene(size)] * 20, arguments, **files)


def _with_matrix(content, muxer, turn):
    """PyAV writes the matrix, since the program has options for it only from FFmpeg 6 on."""
    output = BytesIO()
    with av.open(BytesIO(content)) as plain, av.open(output, "w", muxer) as copy:
        streams = [copy.add_stream_from_template(stream) for stream in plain.streams]
        streams[0].set_display_rotation(*turn)
        streams[0].codec_tag = plain.streams[0].codec_tag
        for packet in plain.demux():
            if packet.size:
                packet.stream = streams[packet.stream.index]
                copy.mux(packet)
    return output.getvalue()


def turned(arguments, turn=AS_A_PHONE, stored=Image.Transpose.ROTATE_90, extension="mp4"):
    """The scene as a phone stores it: on its side, with a matrix that shows it upright."""
    plain = filmed([scene().transpose(stored)] * 20, f"{tone()} {arguments} plain.{extension}")
    tagging = f"-i turned -c copy {TAGS} -timecode 01:02:03:04 out.{extension}"
    return ffmpeg(tagging, turned=_with_matrix(plain, extension, turn))


@cache
def phone_video():
    """It has a position, a data track, a note inside its H.264 stream, and its index at the end."""
    note = f"h264_metadata=sei_user_data=086f3693b7b34f2c965321492feee5b8+{SECRET.decode()}"
    return turned(f"{H264} -bsf:v {note}")


def hdr_video(transfer, picture=None):
    """A picture in 10-bit BT.2020, with its white at the 203 nits that ITU-R BT.2408 gives."""
    picture = (picture or scene()).transpose(Image.Transpose.ROTATE_90)
    nits = 203 * (np.asarray(picture) / 255) ** 2.2 @ _BT709_TO_BT2020.T
    if transfer == "smpte2084":
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        luminance = np.maximum(nits @ [0.2627, 0.6780, 0.0593] / 1000, 1e-9)[..., np.newaxis]
        light = nits / 1000 * luminance ** (-0.2 / 1.2)
        bright = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
        signal = np.where(light <= 1 / 12, np.sqrt(3 * light), bright)
    raw = "-f rawvideo -pix_fmt rgb48le -s {}x{} -r 10".format(*picture.size)
    tags = f"setparams=color_primaries=bt2020:color_trc={transfer}"
    colours = f"scale=out_color_matrix=bt2020,format=yuv420p10le,{tags}"
    frames = (signal * 65535).astype("<u2").tobytes() * 20
    plain = ffmpeg(f"{raw} -i frames {tone()} -vf {colours} {HEVC} plain.mov", frames=frames)
    return ffmpeg(f"-i turned -c copy {TAGS} out.mov", turned=_with_matrix(plain, "mov", AS_A_PHONE))


def amr(seconds=2):
    """Any bits make a valid frame of 20 ms, which sounds as noise."""
    chance = random.Random(0)
    return b"#!AMR\n" + b"".join(b"\x3c" + chance.randbytes(31) for _ in range(50 * seconds))


def with_cover(arguments, picture):
    cover = saved(picture, "PNG")
    return ffmpeg(
        f"{tone()} -i cover -map 0 -map 1 -c:v copy -disposition:v attached_pic {arguments}", cover=cover
    )


def probe(content):
    return json.loads(
        _run("ffprobe", "-of json -show_format -show_streams -show_chapters file", {"file": content})
    )


def codecs_in(content):
    return [stream.get("codec_name", stream["codec_type"]) for stream in probe(content)["streams"]]


def tags_in(content):
    found = probe(content)
    parts = [found["format"], *found["streams"], *found["chapters"]]
    tags = {(name.lower(), value) for part in parts for name, value in part.get("tags", {}).items()}
    return {tag for tag in tags - _STRUCTURAL_TAGS if tag[0] not in ("compatible_brands", "duration")}


def boxes_in(mp4):
    """The names of the outermost boxes, in order."""
    names, start = [], 0
    while start < len(mp4):
        length, name = struct.unpack_from(">I4s", mp4, start)
        names.append(name.decode())
        start += length
    return names


def frames_of(content, options=""):
    """Each frame as a player shows it."""
    stream = BytesIO(
        ffmpeg(
            f"{options} -i file -fps_mode passthrough -pix_fmt rgb24 -c:v ppm -f image2pipe -", file=content
        )
    )
    frames = []
    while stream.readline():
        width, height = map(int, stream.readline().split())
        stream.readline()
        frames.append(Image.frombytes("RGB", (width, height), stream.read(3 * width * height)))
    return frames


def digest_of(content, stream):
    """A hash of the decoded "v" or "a" stream, which is the same only if it was not encoded again."""
    return ffmpeg(f"-i file -map 0:{stream}:0 -fps_mode passthrough -f md5 -", file=content)


def frame_times(content):
    listed = _run(
        "ffprobe", "-of json -select_streams v -show_entries frame=pts_time file", {"file": content}
    )
    return [float(frame["pts_time"]) for frame in json.loads(listed)["frames"]]


def samples_of(content, options=""):
    return np.frombuffer(ffmpeg(f"{options} -i file -vn -ac 1 -ar {RATE} -f f32le -", file=content), "<f4")


def pitch_of(samples):
    return round(np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples), -1)
