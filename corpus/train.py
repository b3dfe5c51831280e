"""Remake the labeler's networks from this folder: python -m corpus.train CACHE_FOLDER"""

import io
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from sklearn.decomposition import PCA

import wetread.reports.network
from corpus import word_vectors
from corpus.joined import joined
from corpus.learning import Example, trained
from corpus.network import SUMMARY, ReportNetwork, SentenceNetwork
from corpus.texts import Text, Topics, all_texts, merged
from wetread.core.reports import FINDINGS
from wetread.core.text.markup import plain_text
from wetread.reports.layout.words import pieces, spans
from wetread.reports.network.inputs import COLUMNS, SentenceMaker, rule_inputs
from wetread.reports.reading.reader import Reader
from wetread.reports.statements import QUALITIES, TOPICS

EPOCHS = 24
COMPONENTS = 160
"""Of the encoder's 384, by principal components."""
POOL = 12_000
"""Texts of joined sentences, from which each epoch draws."""


def inputs_of(texts: Sequence[Text], cache: Path) -> tuple[list[str], np.ndarray]:
    """The names of the network's inputs, and for each word the encoder's vector, reduced."""
    reader = Reader()
    met = Counter(each.text[start:end].lower() for each in texts for start, end in spans(each.text))
    of_rules = (word for word in reader.lexicon.vocabulary.ids if word.isalpha() and word.islower())
    words = [*met, *sorted({*word_vectors.common_words(), *of_rules} - set(met))]
    vectors = word_vectors.encoded(words, cache / "vectors.npz")
    reduction = PCA(COMPONENTS, svd_solver="covariance_eigh").fit(vectors[: len(met)])
    vectors = reduction.transform(vectors)
    vectors /= vectors.std()

    # A word's start stands for the words of the corpus that begin so. Its end has no meaning yet.
    members: dict[str, list[int]] = defaultdict(list)
    for at, word in enumerate(words):
        whole, start, end = pieces(word)
        members[whole].append(at)
        if word in met and start:
            members[start].append(at)
            members.setdefault(end, [])
    for column in rule_inputs(reader).values():
        members |= {name: [] for name in column if name}
    names = ["", *sorted(filter(str.strip, members))]
    table = np.zeros((len(names), COMPONENTS), np.float32)
    for at, name in enumerate(names):
        if members[name]:
            table[at] = vectors[members[name]].mean(axis=0) * (0.25 if name.endswith("~") else 0.5)
    return names, table


def truth_of(topics: Topics, by_sentence: bool) -> np.ndarray:
    truth = np.full((len(TOPICS), len(QUALITIES)), np.nan, np.float32)
    for at, topic in enumerate(TOPICS):
        if by_sentence or topic in FINDINGS:
            truth[at, 0] = topic in topics
        if topic in topics and not topic.endswith("_blood"):
            known = QUALITIES[1:] if by_sentence else QUALITIES[1:2]
            truth[at, 1 : 1 + len(known)] = [quality in topics[topic] for quality in known]
    return truth


def examples_of(texts: Sequence[Text], names: Sequence[str]) -> list[Example]:
    reader = Reader(inputs={name: at for at, name in enumerate(names)})
    reading = reader.read([plain_text(each.text) for each in texts])
    found = SentenceMaker(reader).sentences(reading)
    edges = np.searchsorted(found.text, np.arange(len(texts) + 1))
    examples = []
    for at, each in enumerate(texts):
        places = [start for start, _ in spans(reading.texts[at])]
        line_ends = np.searchsorted(places, np.cumsum([len(line) + 1 for line in each.lines]))
        # A line may hold several sentences, and a sentence may run over several lines.
        groups: list[set[int]] = []
        sentences, line = [], []
        for sentence in range(edges[at], edges[at + 1]):
            words = found.first_word[sentence], found.last_word[sentence] - 1
            first, last = np.searchsorted(line_ends, words, "right")
            if not groups or first not in groups[-1]:
                groups.append(set())
            groups[-1].update(range(first, last + 1))
            sentences.append(found.rows[found.start[sentence] :][: found.length[sentence]])
            line.append(len(groups) - 1)
        labels = (merged([each.labels[line] for line in lines]) for lines in groups)
        truth = np.array([truth_of(topics, each.by_sentence) for topics in labels])
        if sentences:
            examples.append(Example(sentences, np.array(line), truth, not each.by_sentence))
    return examples


def exported(network: torch.nn.Module, example: torch.Tensor, outputs: dict) -> onnx.ModelProto:
    """`outputs` names the axes of each output whose length varies."""
    file = io.BytesIO()
    axes = {"inputs": {0: "steps", 1: "sequences"}, **outputs}
    names = {"input_names": ["inputs"], "output_names": list(outputs), "dynamic_axes": axes}
    torch.onnx.export(network, (example,), file, opset_version=17, dynamo=False, **names)
    return onnx.load_from_string(file.getvalue())


def halve_table(model: onnx.ModelProto) -> None:
    """Stores the table of inputs in half precision."""
    [table] = (each for each in model.graph.initializer if each.name == "table")
    half = onnx.numpy_helper.to_array(table).astype(np.float16)
    table.CopyFrom(onnx.numpy_helper.from_array(half, "half"))
    cast = onnx.helper.make_node("Cast", ["half"], ["table"], to=onnx.TensorProto.FLOAT)
    model.graph.node.insert(0, cast)


def save(
    folder: Path, names: Sequence[str], sentences: SentenceNetwork, reports: ReportNetwork
) -> None:
    words = torch.zeros((5, 2, len(COLUMNS)), dtype=torch.int32)
    first = exported(sentences, words, {"log_odds": {0: "sequences"}, "gists": {0: "sequences"}})
    halve_table(first)
    gists = torch.zeros((5, 2, SUMMARY))
    second = exported(reports, gists, {"changes": {0: "sequences", 1: "steps"}})
    onnx.save(first, folder / "sentences.onnx")
    onnx.save(second, folder / "reports.onnx")
    (folder / "inputs.txt").write_text("\n".join(names) + "\n", "utf-8")


def main() -> None:
    cache = Path(sys.argv[1])
    cache.mkdir(parents=True, exist_ok=True)
    written = [each for each in all_texts() if not each.held_out]
    names, pretrained = inputs_of(written, cache)
    made_up = joined(written, POOL)
    networks = trained(examples_of(written, names), examples_of(made_up, names), pretrained, EPOCHS)
    save(Path(wetread.reports.network.__file__).parent, names, *networks)


if __name__ == "__main__":
    main()
