"""Edit the properties of a HEIC or an AVIF, as encoders that Pillow does not stand for would write them."""

import struct

from testkit.builders import saved

BT709, BT2020, DISPLAY_P3 = 1, 9, 12
SRGB, PQ, HLG = 13, 16, 18
_ESSENTIAL = 0x80


def box(name, payload):
    return struct.pack(">I4s", 8 + len(payload), name) + payload


def children(content):
    found = []
    while content:
        length, name = struct.unpack_from(">I4s", content)
        found.append((name, content[8:length]))
        content = content[length:]
    return found


def with_properties(content, edit):
    """`edit` changes the list of properties, and each item's list of their numbers."""
    top = dict(children(content))
    meta = dict(children(top[b"meta"][4:]))
    iprp = dict(children(meta[b"iprp"]))
    properties, links, rows = children(iprp[b"ipco"]), {}, iprp[b"ipma"][8:]
    while rows:
        item, count = struct.unpack_from(">HB", rows)
        links[item], rows = list(rows[3 : 3 + count]), rows[3 + count :]
    edit(properties, links)
    rows = b"".join(struct.pack(">HB", item, len(own)) + bytes(own) for item, own in links.items())
    listed = b"".join(box(*each) for each in properties)
    edited = box(b"ipco", listed) + box(b"ipma", iprp[b"ipma"][:8] + rows)
    meta[b"iloc"] = _moved(meta[b"iloc"], len(edited) - len(meta[b"iprp"]))
    meta[b"iprp"] = edited
    top[b"meta"] = bytes(4) + b"".join(box(*each) for each in meta.items())
    return b"".join(box(*each) for each in top.items())


def _moved(iloc, distance):
    """Both encoders give each item one extent, whose place is the first number of four bytes in its row."""
    moved, count = bytearray(iloc), int.from_bytes(iloc[6:8])
    row = (len(iloc) - 8) // count
    for end in range(8 + row, len(iloc) + 1, row):
        place = end - (14 if iloc[5] >> 4 else 8)
        moved[place : place + 4] = (int.from_bytes(iloc[place : place + 4]) + distance).to_bytes(4)
    return bytes(moved)


def without_alpha_size(content):
    def edit(properties, links):
        links[2].remove([name for name, _ in properties].index(b"ispe") + 1)

    return with_properties(content, edit)


def crop_property(size, crop):
    """A crop box gives its size, and how far its centre lies from the picture's."""
    left, top, right, bottom = crop
    across, down = left + right - size[0], top + bottom - size[1]
    return struct.pack(">4IiIiI", right - left, 1, bottom - top, 1, across, 2, down, 2)


def with_crop_box(content, size, crop):
    def edit(properties, links):
        properties.append((b"clap", crop_property(size, crop)))
        for own in links.values():
            # Cropping comes before turning and mirroring.
            turns = [link for link in own if properties[link % _ESSENTIAL - 1][0] in (b"irot", b"imir")]
            own[:] = [*(link for link in own if link not in turns), _ESSENTIAL | len(properties), *turns]

    return with_properties(content, edit)


def cropped_animation(frames, crop):
    """The track's crop box takes the place of a colour profile of the same length."""
    filler = bytes(range(28))
    content = saved(frames[0], "AVIF", save_all=True, append_images=frames[1:], icc_profile=filler)
    before, _, after = content.rpartition(b"colrprof" + filler)
    return before + b"clap" + crop_property(frames[0].size, crop) + after


def tagged(image, format, primaries, transfer, **options):
    """The pixels are stored as they are given, so they must already be in that colour space."""
    first, *rest = saved(image, format, quality=95, **options).split(b"colrnclx")
    assert rest
    return b"colrnclx".join([first, *(struct.pack(">HH", primaries, transfer) + each[4:] for each in rest)])
