"""The primaries and the transfer curve that a file declares for its pixels."""

from typing import NamedTuple

# The numbers are those of ITU-T H.273.
BT709, BT2020, DCI_P3, DISPLAY_P3 = 1, 9, 11, 12
LINEAR, PQ, HLG = 8, 16, 18


class ColourTag(NamedTuple):
    primaries: int
    transfer: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def is_wide(self) -> bool:
        return self.primaries in (BT2020, DCI_P3, DISPLAY_P3)

    def needs_converting(self, has_profile: bool) -> bool:
        """A profile describes wide colours better than a tag does, but is not trusted with these curves."""
        return self.is_hdr or self.transfer == LINEAR or (self.is_wide and not has_profile)
