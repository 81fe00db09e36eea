"""The filters that bring HDR and wide-gamut video to the colours of an ordinary screen.

FFmpeg's scaler can do this too, but it takes seconds to set up and turns white into grey.
"""

import av
from av.video.reformatter import ColorPrimaries, ColorTrc

# Each curve turns a signal `V`, from 0 to 1, into light, by the formulas of ITU-R BT.2100. White paper is 1:
# 203 nits in PQ, and a signal of 0.75 in HLG.
_PQ_POWER = "pow(V,1/78.84375)"
_PQ_NITS = f"10000*pow(max({_PQ_POWER}-0.8359375,0)/(18.8515625-18.6875*{_PQ_POWER}),1/0.15930176)"
_HLG_SCENE = "if(lte(V,0.5),V*V/3,(exp((V-0.55991073)/0.17883277)+0.28466892)/12)"
_LIGHT = {
    ColorTrc.SMPTE2084: f"{_PQ_NITS}/203",
    # HLG's gamma of 1.2 is meant for brightness. On each channel it would overdo the colours, so it is eased.
    ColorTrc.ARIB_STD_B67: f"pow({_HLG_SCENE}/0.265,1.1)",
}
# Light up to this share of white is kept as it is. All that is brighter is eased into the rest of the range.
_KNEE = 0.6
_SCREEN_GAMMA = 2.2
_BT2020_TO_BT709 = (
    "colorchannelmixer=rr=1.6605:rg=-0.5876:rb=-0.0728"
    ":gr=-0.1246:gg=1.1329:gb=-0.0083:br=-0.0182:bg=-0.1006:bb=1.1187"
)


def tone_mapping(frame: av.VideoFrame) -> list[str]:
    """Return the filters that this frame needs, which leave it in RGB. An ordinary frame needs none."""
    if frame.color_trc in _LIGHT:
        # `st` stores a value, and `ld` loads it.
        excess = f"max(st(0,{_LIGHT[ColorTrc(frame.color_trc)]})-{_KNEE},0)"
        light = f"st(1,{excess});min(ld(0),{_KNEE})+ld(1)/(1+ld(1)/(1-{_KNEE}))"
    elif frame.color_primaries == ColorPrimaries.BT2020:
        light = f"pow(V,{_SCREEN_GAMMA})"
    else:
        return []
    return ["format=gbrp16le", _curve(light), _BT2020_TO_BT709, _curve(f"pow(V,1/{_SCREEN_GAMMA})")]


def _curve(formula: str) -> str:
    scaled = f"maxval*({formula.replace('V', '(val/maxval)')})"
    return f"lutrgb=r={scaled}:g={scaled}:b={scaled}"
