"""Loads PaddleOCR's two networks: the detector of lines, and the recogniser of their characters."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray

from shared.formats.picture_text import Models


class Network:
    def __init__(self, folder: Path, name: str) -> None:
        if len(paths := list(folder.glob(f"*{name}*.onnx"))) != 1:
            raise FileNotFoundError(f"{folder} must hold one ONNX file with '{name}' in its name")
        options = onnxruntime.SessionOptions()
        # The other core is for somebody else's file.
        options.intra_op_num_threads = 1
        # Every picture has another size, so a plan for one would only keep memory.
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(paths[0], options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(self, rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
        # The networks were trained on blue, green and red, in that order.
        planes = np.ascontiguousarray(rgb.transpose(2, 0, 1)[::-1], np.float32)[None] / 127.5 - 1
        output: NDArray[np.float32] = self._session.run(None, {self._input: planes})[0][0]
        return output


@dataclass(frozen=True)
class Networks:
    detector: Network
    recogniser: Network
    characters: list[str]
    """What each of the recogniser's outputs stands for. The first is the gap between two characters."""


@cache
def load(models: Models) -> Networks | str:
    """Return the networks, or what went wrong."""
    onnxruntime.disable_telemetry_events()
    try:
        folder = Path(models.folder) if models.folder else _folder_of_rapidocr()
        recogniser = Network(folder, "rec")
        characters = ["", *recogniser.metadata["character"].splitlines(), " "]
        return Networks(Network(folder, "det"), recogniser, characters)
    except Exception as error:  # ONNX Runtime's errors have no other class in common.
        return f"{type(error).__name__}: {error}"


def _folder_of_rapidocr() -> Path:
    # It is not imported, which would take longer than reading a picture does.
    package = find_spec("rapidocr")
    if not (package and package.origin):
        raise ModuleNotFoundError("rapidocr is not installed")
    return Path(package.origin).with_name("models")
