from io import BytesIO

from PIL import Image

from tests.support.users import body

GPS = b"a position"


def with_gps(picture):
    exif, encoded = Image.Exif(), BytesIO()
    exif.get_ifd(0x8825)[0x12] = GPS.decode()
    Image.open(BytesIO(picture)).convert("RGB").save(encoded, "JPEG", quality=95, exif=exif)
    return encoded.getvalue()


def outcome(upload):
    return upload["status"], upload["moderation"]["reason"]


def listed(caller, path, **query):
    return [upload["id"] for upload in body(caller.get(path, **query))["items"]]
