"""Make SVG, EMF and WMF files for tests."""

import base64
import struct

from testkit.builders import QUADRANTS, saved

SCENE = "".join(
    f'<rect x="{120 * (n % 2)}" y="{80 * (n // 2)}" width="120" height="80" fill="rgb{colour}"/>'
    for n, colour in enumerate(QUADRANTS)
)


def svg(body=SCENE, size='width="240" height="160"', prologue=""):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{prologue}<svg {namespaces} {size}>{body}</svg>".encode()


def data_address(content):
    """Browsers go by the bytes, whatever type is declared."""
    return "data:image/png;base64," + base64.encodebytes(content).decode()


def embedded(content, attributes='width="240" height="160"'):
    return f'<image {attributes} xlink:href="{data_address(content)}"/>'


def _bitmap(image):
    """A header of 40 bytes, and then the pixels."""
    return saved(image, "DIB")


def emf_record(kind, payload):
    payload += bytes(-len(payload) % 4)
    return struct.pack("<II", kind, 8 + len(payload)) + payload


def emf_text(text):
    """An EMR_EXTTEXTOUTW, with the distance to each next letter, as Windows writes it."""
    letters = text.encode("utf-16-le") + bytes(len(text) % 2 * 2)
    start = struct.pack("<16xIff2i3I16xI", 1, 1, 1, 8, 8, len(text), 76, 0, 76 + len(letters))
    return emf_record(84, start + letters + struct.pack("<I", 7) * len(text))


def emf(image, *records):
    """The picture, by EMR_STRETCHDIBITS, on a device of 96 dpi, and then any further records."""
    (width, height), bitmap = image.size, _bitmap(image)
    bounds, frame = (0, 0, width - 1, height - 1), (0, 0, width * 2540 // 96, height * 2540 // 96)
    place = struct.pack("<4i4i2i", *bounds, 0, 0, 0, 0, width, height)
    layout = struct.pack("<6I2i", 80, 40, 120, len(bitmap) - 40, 0, 0xCC0020, width, height)
    body = [emf_record(81, place + layout + bitmap), *records, emf_record(14, struct.pack("<3I", 0, 16, 20))]
    totals = struct.pack("<3IH14x", 0x10000, 88 + sum(map(len, body)), 1 + len(body), 1)
    header = struct.pack("<8i", *bounds, *frame) + b" EMF" + totals + struct.pack("<4i", 960, 960, 254, 254)
    return emf_record(1, header) + b"".join(body)


def wmf_record(kind, payload=b""):
    payload += bytes(len(payload) % 2)
    return struct.pack("<IH", 3 + len(payload) // 2, kind) + payload


def wmf(image, *records, placeable=True):
    """The picture, by META_STRETCHDIB. In an office file, a WMF may lack the header with its size."""
    width, height = image.size
    place = struct.pack("<IH8h", 0xCC0020, 0, height, width, 0, 0, height, width, 0, 0)
    picture = wmf_record(0x0F43, place + _bitmap(image))
    body = b"".join([wmf_record(0x020C, struct.pack("<2h", height, width)), picture, *records, wmf_record(0)])
    header = struct.pack("<3HIHIH", 1, 9, 0x300, 9 + len(body) // 2, 0, len(picture) // 2, 0)
    checksum = 0xCDD7 ^ 0x9AC6 ^ width ^ height ^ 96
    size = struct.pack("<IH4hH4xH", 0x9AC6CDD7, 0, 0, 0, width, height, 96, checksum)
    return size * placeable + header + body
