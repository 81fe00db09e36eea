"""Converts HDR and wide-gamut pixels to sRGB."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shared.formats.pixels.colour_tags import BT2020, DCI_P3, DISPLAY_P3, HLG, LINEAR, PQ, ColourTag

Levels = NDArray[np.floating]

# ITU-R BT.2408 puts a sheet of white paper at 203 cd/m², on an HLG display that peaks at 1,000.
_WHITE_NITS, _HLG_PEAK_NITS, _PQ_PEAK_NITS = 203, 1000, 10_000
_HLG_DISPLAY_GAMMA = 1.2
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
# Light up to this share of white is kept as it is. All that is brighter is squeezed into the rest.
_KNEE = 0.75
_P3_TO_SRGB = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]], np.float32)
_TO_SRGB = {
    BT2020: np.array(
        [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1188]], np.float32
    ),
    DCI_P3: _P3_TO_SRGB,
    DISPLAY_P3: _P3_TO_SRGB,
}
_BAND_PIXELS = 100_000  # Small enough for the processor's cache.
_LIGHT_STEPS = 16_383  # Enough to tell sRGB's darkest levels apart.


def to_srgb(image: Image.Image, tag: ColourTag) -> Image.Image:
    if image.mode.startswith("I;16"):
        image = image.point(lambda level: level / 257)
    output = image.convert("RGBA" if image.has_transparency_data else "RGB")
    light_of_level = _light(np.linspace(0, 1, 256, dtype=np.float32), tag.transfer)
    level_of_light = _srgb_levels(np.linspace(0, 1, _LIGHT_STEPS + 1, dtype=np.float32))
    rows = max(1, _BAND_PIXELS // output.width)
    for top in range(0, output.height, rows):
        channels = output.crop((0, top, output.width, min(top + rows, output.height))).split()
        light = _in_srgb_range(light_of_level.take(np.array(channels[:3])), tag)
        levels = level_of_light.take((light * _LIGHT_STEPS + 0.5).astype(np.uint16))
        output.paste(Image.merge(output.mode, [*map(Image.fromarray, levels), *channels[3:]]), (0, top))
    return output


def _in_srgb_range(light: Levels, tag: ColourTag) -> Levels:
    """Take three planes of linear light, in which white is 1, to sRGB's primaries and to between 0 and 1."""
    if tag.transfer == HLG:
        luminance = np.einsum("c,cyx->yx", _BT2020_LUMINANCE, light)
        light = light * luminance ** (_HLG_DISPLAY_GAMMA - 1) * (_HLG_PEAK_NITS / _WHITE_NITS)
    if tag.is_wide:
        light = np.einsum("dc,cyx->dyx", _TO_SRGB[tag.primaries], light)
    if tag.is_hdr:
        # All three channels are dimmed alike, which keeps the hue of a highlight.
        excess, room = np.maximum(light.max(axis=0) - _KNEE, 0), 1 - _KNEE
        light = light * ((_KNEE + room * excess / (room + excess)) / (_KNEE + excess))
    return light.clip(0, 1)


def _light(signal: Levels, transfer: int) -> Levels:
    """Undo a transfer curve, by the formulas of ITU-R BT.2100. Any other curve is close to sRGB's."""
    if transfer == LINEAR:
        return signal
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        share = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        return share * (_PQ_PEAK_NITS / _WHITE_NITS)
    if transfer == HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright)
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _srgb_levels(light: Levels) -> NDArray[np.uint8]:
    signal: Levels = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return (signal * 255 + 0.5).astype(np.uint8)
