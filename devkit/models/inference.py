"""Runs the chosen models with the transformers library."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from PIL import Image
from transformers import logging, pipeline  # type: ignore[import-not-found]

from devkit.errors import CommandError
from devkit.models.choice import Choice, ClassifierChoice, ModelChoice
from devkit.models.inputs import SAMPLE_RATE, Samples
from devkit.models.server import Models, Scores

# What BERT and its kin take. Some tokenizers state no limit of their own.
LONGEST_WINDOW_TOKENS = 512
# Room for the model's special tokens, and for a cut word that splits differently.
SPARE_TOKENS = 16
LABELS_SUGGESTED = 10


def load(choice: Choice) -> Models:
    # Its warnings are about its own internals, which a user cannot act on.
    logging.set_verbosity_error()
    return Models(
        _ImageClassifier(choice.image).scores if choice.image else None,
        _TextClassifier(choice.text).scores if choice.text else None,
        _Whisper(choice.speech).transcribe if choice.speech else None,
    )


class _Model:
    task: str

    def __init__(self, choice: ModelChoice) -> None:
        # A pipeline is not safe to share between threads, and one call already uses every core.
        self._lock = threading.Lock()
        try:
            self._pipeline = pipeline(self.task, model=choice.model, trust_remote_code=False)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise CommandError(f"Cannot load {choice.model} for {self.task}: {cause}") from None


class _Classifier(_Model):
    def __init__(self, choice: ClassifierChoice) -> None:
        super().__init__(choice)
        config = self._pipeline.model.config
        self._labels: list[str] = list(config.id2label.values())
        self._categories = choice.labels
        self._is_multi_label = config.problem_type == "multi_label_classification"
        for label in choice.labels.keys() - self._labels:
            nearest = get_close_matches(label, self._labels, LABELS_SUGGESTED, cutoff=0)
            raise CommandError(f"{choice.model} has no label {label!r}. Its nearest are {nearest}.")

    def _classify(self, content: Any, **options: Any) -> Scores:
        by_category = defaultdict(list)
        for each in self._pipeline(content, top_k=len(self._labels), **options):
            if category := self._categories.get(each["label"]):
                by_category[category].append(each["score"])
        # Where labels exclude each other, the chance of any of them is the sum.
        return {
            category: max(scores) if self._is_multi_label else min(1.0, sum(scores))
            for category, scores in by_category.items()
        }


class _ImageClassifier(_Classifier):
    task = "image-classification"

    def scores(self, image: Image.Image) -> Scores:
        with self._lock:
            return self._classify(image)


class _TextClassifier(_Classifier):
    task = "text-classification"

    def scores(self, text: str) -> Scores:
        """Return each category's highest score in any part of the text."""
        with self._lock:
            parts = [self._classify(window, truncation=True) for window in self._windows(text)]
        return {category: max(part[category] for part in parts) for category in parts[0]}

    def _windows(self, text: str) -> Iterator[str]:
        """Split text into overlapping parts that the model can read whole."""
        tokenizer = self._pipeline.tokenizer
        length = min(tokenizer.model_max_length, LONGEST_WINDOW_TOKENS) - SPARE_TOKENS
        tokens = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        spans, overlap = tokens["offset_mapping"] or [(0, 0)], length // 8
        for first in range(0, max(len(spans) - overlap, 1), length - overlap):
            window = spans[first : first + length]
            yield text[window[0][0] : window[-1][1]]


class _Whisper(_Model):
    task = "automatic-speech-recognition"

    def transcribe(self, samples: Samples) -> str:
        with self._lock:
            # Whisper hears 30 s at a time, and needs timestamps to know where to go on.
            heard = self._pipeline({"raw": samples, "sampling_rate": SAMPLE_RATE}, return_timestamps=True)
        return str(heard["text"]).strip()
