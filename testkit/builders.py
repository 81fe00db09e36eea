"""Make pictures, colour profiles and PDFs for tests. Nothing here uses shared.formats."""

import hashlib
import random
import struct
import zlib
from functools import cache
from io import BytesIO

import pillow_heif
from PIL import ExifTags, Image, ImageDraw, PngImagePlugin

from devkit.cards import card_image, card_phrase

pillow_heif.register_heif_opener()

# Planted wherever a file can hold something that no served copy may keep.
SECRET = b"private-sample-detail"
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">' + SECRET + b"</x:xmpmeta>"
PHRASE = card_phrase("violence", 6)
QUADRANTS = ((200, 60, 50), (60, 150, 70), (50, 80, 190), (220, 200, 90))

# For each EXIF orientation, the turn that stores an upright picture.
_STORED = dict(zip(range(2, 9), map(Image.Transpose, (0, 3, 1, 5, 2, 6, 4)), strict=True))


def card(size=(240, 160)):
    return card_image("violence", 6, size)


def scene(size=(240, 160)):
    """Four colours, so that any turn or mirroring shows."""
    image = Image.frombytes("RGB", (2, 2), bytes(sum(QUADRANTS, ())))
    return image.resize(size, Image.Resampling.NEAREST)


def noise(size, seed=0):
    return Image.frombytes("RGB", size, random.Random(seed).randbytes(3 * size[0] * size[1]))


def pasted(background, picture, at):
    background = background.copy()
    background.paste(picture, at)
    return background


def saved(image, format, **options):
    if format == "HEIF":
        options = {"enc_params": {"preset": "ultrafast"}, **options}
    output = BytesIO()
    image.save(output, format, **options)
    return output.getvalue()


def saved_together(images, format, **options):
    return saved(images[0], format, save_all=True, append_images=images[1:], **options)


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.Base.Make] = SECRET.decode()
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (48.0, 51.0, 30.0), 3: "E", 4: (2.0, 17.0, 40.0)})
    return exif.tobytes()


def turned(image, orientation, format, **options):
    """A file that stores the picture turned, and says how to show it upright."""
    stored = image.transpose(_STORED[orientation]) if orientation in _STORED else image
    return saved(stored, format, exif=camera_exif(orientation), **options)


def with_metadata(image, format, **options):
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", SECRET.decode())
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    text.add(b"prVt", SECRET, after_idat=True)
    everything = {"exif": camera_exif(), "xmp": XMP, "comment": SECRET, "pnginfo": text}
    return saved(image, format, icc_profile=display_p3(), **everything, **options)


def png_chunk(name, payload):
    return struct.pack(">I", len(payload)) + name + payload + struct.pack(">I", zlib.crc32(name + payload))


def raw_png(size, depth, colour_type, rows, *chunks):
    header = png_chunk(b"IHDR", struct.pack(">IIBB3x", *size, depth, colour_type))
    pixels = png_chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"".join([b"\x89PNG\r\n\x1a\n", header, *chunks, pixels, png_chunk(b"IEND", b"")])


def with_jpeg_segment(jpeg, marker, payload):
    return jpeg[:2] + struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload + jpeg[2:]


def icon(*pictures):
    """An ICO of these PNG files."""
    entries, offset = b"", 6 + 16 * len(pictures)
    for picture in pictures:
        width, height = struct.unpack_from(">II", picture, 16)
        entries += struct.pack("<BB2xHHII", width % 256, height % 256, 1, 32, len(picture), offset)
        offset += len(picture)
    return struct.pack("<3H", 0, 1, len(pictures)) + entries + b"".join(pictures)


def card_only_on(backdrop):
    """On the other backdrop, it is a pale or a dim smudge."""
    off, on = {"black": (110, 255), "white": (0, 128)}[backdrop]
    image = card().point(lambda level: on if level > 127 else off)
    image.putalpha(170)
    return image


@cache
def moving_frames(count, size=(120, 90)):
    """A ball crossing a slowly changing sky: every frame is distinct."""
    frames = []
    for index in range(count):
        frame = Image.new("RGB", size, (90, 110 + index // 4 % 100, 170))
        ImageDraw.Draw(frame).circle(
            (10 + index % 100, 20 + 20 * (index // 100 % 3)), 9, fill=(240, 230, 200)
        )
        frames.append(frame)
    return frames


def screenshot(size):
    image = Image.new("RGB", size, "white")
    for top in range(40, size[1], 120):
        image.paste((70, 80, 110), (size[0] // 20, top, size[0] // 2 + top % 400, top + 24))
    return image


def rgb_profile(primaries, curve):
    """A matrix profile that also holds `SECRET`, as one made by calibrating a screen holds a name."""

    def xyz(values):
        return b"XYZ " + struct.pack(">4x3i", *(round(value * 65536) for value in values))

    white = xyz((0.9642, 1, 0.8249))
    tags = {b"wtpt": white, b"cprt": b"text" + bytes(4) + SECRET + b"\0"}
    for channel, primary in zip((b"r", b"g", b"b"), primaries, strict=True):
        tags |= {channel + b"XYZ": xyz(primary), channel + b"TRC": curve}
    index, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, value in tags.items():
        index += struct.pack(">4sII", name, start + len(body), len(value))
        body += value + bytes(-len(value) % 4)
    header = struct.pack(
        ">I4xI12s12x4s28x12s48x", start + len(body), 4 << 24, b"mntrRGB XYZ ", b"acsp", white[8:]
    )
    return header + index + body


_P3_PRIMARIES = ((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841))
_SRGB_PRIMARIES = ((0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141))


def display_p3():
    parameters = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    return rgb_profile(
        _P3_PRIMARIES, b"para" + struct.pack(">4xH2x5i", 3, *(round(p * 65536) for p in parameters))
    )


def step_profile(threshold):
    """Shows each channel as fully off below the threshold, and fully on from it."""
    levels = [0xFFFF * (level >= threshold) for level in range(256)]
    return rgb_profile(_SRGB_PRIMARIES, b"curv" + struct.pack(">4xI256H", 256, *levels))


class Pdf:
    """Writes a small PDF by hand, so that a test can hold exactly the feature it is about."""

    def __init__(self):
        self._objects = [b"", b""]
        self._pages = []

    def add(self, content):
        self._objects.append(content)
        return b"%d 0 R" % len(self._objects)

    def stream(self, content, entries=b""):
        return self.add(b"<< /Length %d %s >>\nstream\n%s\nendstream" % (len(content), entries, content))

    def picture(self, image, declared_size=None):
        entries = b"/Subtype /Image /Width %d /Height %d" % (declared_size or image.size)
        entries += b" /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /FlateDecode"
        return self.stream(zlib.compress(image.tobytes()), entries)

    def page(self, text="", picture=None, annotation=b"", size=(595, 842)):
        drawing = b"BT /F 14 Tf 60 %d Td (%s) Tj ET" % (size[1] - 80, text.encode())
        resources = b"/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
        if picture:
            drawing += b" q 240 0 0 160 60 40 cm /P Do Q"
            resources += b" /XObject << /P %s >>" % picture
        return self.page_of(self.stream(drawing), resources, annotation, size)

    def page_of(self, stream, resources=b"", annotation=b"", size=(595, 842)):
        entries = b"/MediaBox [0 0 %d %d] /Resources << %s >> /Annots [%s]" % (*size, resources, annotation)
        self._pages.append(self.add(b"<< /Type /Page /Parent 2 0 R /Contents %s %s >>" % (stream, entries)))
        return self

    def write(self, catalogue=b"", trailer=b""):
        self._objects[0] = b"<< /Type /Catalog /Pages 2 0 R %s >>" % catalogue
        self._objects[1] = b"<< /Type /Pages /Count %d /Kids [%s] >>" % (
            len(self._pages),
            b" ".join(self._pages),
        )
        content, index = b"%PDF-1.7\n", b"0000000000 65535 f \n"
        for number, body in enumerate(self._objects, 1):
            index += b"%010d 00000 n \n" % len(content)
            content += b"%d 0 obj\n%s\nendobj\n" % (number, body)
        count = len(self._objects) + 1
        ending = b"trailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n" % (
            count,
            trailer,
            len(content),
        )
        return content + b"xref\n0 %d\n" % count + index + ending

    def attachment(self, name, content):
        stream = self.stream(zlib.compress(content), b"/Filter /FlateDecode")
        return self.add(b"<< /Type /Filespec /F (%s) /EF << /F %s >> >>" % (name.encode(), stream))

    def write_with_attachments(self, files):
        names = b" ".join(b"(%s) %s" % (name.encode(), self.attachment(name, files[name])) for name in files)
        return self.write(b"/Names << /EmbeddedFiles << /Names [%s] >> >>" % names)

    def write_locked(self):
        """Encrypted, with a password that nobody knows."""
        key = hashlib.sha256(SECRET).hexdigest().encode()
        lock = self.add(b"<< /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >>" % (key, key))
        return self.write(trailer=b"/Encrypt %s /ID [<00> <00>]" % lock)


def gif(size, *frames):
    """Frames are (left, top, disposal), each of one black pixel."""
    content = b"GIF89a" + struct.pack("<HHB2x", *size, 0x80) + bytes(6)
    for left, top, disposal in frames:
        content += (
            struct.pack("<3sB4xc4Hx", b"!\xf9\x04", disposal << 2, b",", left, top, 1, 1) + b"\x02\x02D\x01\0"
        )
    return content + b";"
