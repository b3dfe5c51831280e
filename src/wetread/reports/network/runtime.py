"""Running the shipped networks over reports. `python -m corpus.train` makes them."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wetread.core.host.onnx import onnxruntime
from wetread.reports.layout.bits import Index
from wetread.reports.network.inputs import SentenceMaker, Sentences
from wetread.reports.reading.reader import Reader, ReadTexts, shipped_reader
from wetread.reports.statements import QUALITIES, TOPICS, Statements

_STEPS_AT_ONCE = 1024
"""So few that a run's numbers stay in the processor's cache."""
_LEAST_LOG_ODDS = -5
"""A topic that is less likely than this gets no entry."""
_Numbers = NDArray[np.float32]


class Networks:
    """One network reads each sentence alone. Another revises that by the other sentences."""

    def __init__(self, of_sentences: bytes, of_reports: bytes, reader: Reader) -> None:
        """The first two are ONNX files, and `reader` must number the inputs as they do."""
        self._maker = SentenceMaker(reader)
        self._of_sentences, self._of_reports = _Recurrent(of_sentences), _Recurrent(of_reports)

    def statements(self, reading: ReadTexts) -> Statements:
        sentences = self._maker.sentences(reading)
        if not len(sentences.text):
            none, no_chances = sentences.text, np.zeros((0, len(QUALITIES)))
            return Statements(none, none, none, none, no_chances, len(reading.texts))
        row, alone, gists = self._read_alone(sentences)
        changes = self._changes(sentences.text, gists[row])
        raised = alone[:, :, 0][row] + changes[:, : len(TOPICS)]
        at, topic = np.nonzero(raised > _LEAST_LOG_ODDS)
        qualities = alone[row[at], topic, 1:] + changes[at, len(TOPICS) :]
        log_odds = np.column_stack([raised[at, topic], qualities])
        chances = 1 / (1 + np.exp(-log_odds.astype(float).round(3)))
        words = sentences.first_word[at], sentences.last_word[at]
        return Statements(sentences.text[at], *words, topic, chances, len(reading.texts))

    def _read_alone(self, sentences: Sentences) -> tuple[Index, _Numbers, _Numbers]:
        """Each sentence's row in the other two: log odds by topic and quality, and gists."""
        row, rows = np.zeros(len(sentences.text), np.intp), 0
        outputs: list[list[_Numbers]] = []
        for some, places in _by_length(sentences.start, sentences.length):
            # Templates repeat their sentences, and each distinct one is read once.
            inputs = sentences.rows.take(places, axis=0)
            as_bytes = inputs.reshape(len(some), -1).view(f"V{inputs[0].nbytes}").ravel()
            _, distinct, copies = np.unique(as_bytes, return_index=True, return_inverse=True)
            outputs += self._of_sentences.run(inputs[distinct].astype(np.int32))
            row[some] = rows + copies
            rows += len(distinct)
        log_odds, gists = map(np.concatenate, zip(*outputs, strict=True))
        return row, log_odds, gists

    def _changes(self, text: Index, gists: _Numbers) -> _Numbers:
        """By sentence, what its context adds: for each topic, then each quality but the first."""
        changes = np.zeros((len(text), len(TOPICS) + len(QUALITIES) - 1), np.float32)
        _, starts, lengths = np.unique(text, return_index=True, return_counts=True)
        for _, places in _by_length(starts, lengths):
            changes[places] = np.concatenate(
                [run[0] for run in self._of_reports.run(gists[places])]
            )
        return changes


class _Recurrent:
    """A network that reads sequences: of words, or of sentences."""

    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # large inputs are shared out among processes
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan for each shape
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def run(self, inputs: NDArray[Any]) -> Iterator[list[_Numbers]]:
        """The outputs for some sequences at a time, from inputs by sequence and step."""
        at_once = max(_STEPS_AT_ONCE // inputs.shape[1], 1)
        for first in range(0, len(inputs), at_once):
            some = inputs[first : first + at_once]
            # One sequence alone would be summed in another order, and its last digits differ.
            given = (some.repeat(2, axis=0) if len(some) == 1 else some).swapaxes(0, 1)
            outputs = self._session.run(None, {"inputs": np.ascontiguousarray(given)})
            yield [output[: len(some)] for output in outputs]


def _by_length(starts: Index, lengths: Index) -> Iterator[tuple[Index, Index]]:
    """Sequences of one length need no padding. Gives their numbers, and their steps' places."""
    for length in np.unique(lengths):
        some = np.flatnonzero(lengths == length)
        yield some, starts[some, None] + np.arange(length)


@cache
def shipped_networks() -> Networks:
    folder = files("wetread.reports.network")
    of_sentences, of_reports = folder.joinpath("sentences.onnx"), folder.joinpath("reports.onnx")
    return Networks(of_sentences.read_bytes(), of_reports.read_bytes(), shipped_reader())
