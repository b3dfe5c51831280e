"""Distinct simulated 1 kB reports, and scikit-learn's n-gram pipeline as the peer on them.

They are sentences of the model-written corpus, drawn at random, with new numbers and sides, an
invented word in every fourth, and an order number. Two in three sentences occur more than once,
and wetread's network reads those once in each batch: reports without repeats take it longer. The
peer is timed from memory to memory.
"""

import base64
import csv
import json
import random
import re
import string
import time
from collections.abc import Iterator
from pathlib import Path

from wetread.core.reports import FINDINGS

CORPUS = Path(__file__).parents[2] / "corpus"


def corpus() -> list[dict]:
    lines = (CORPUS / "american.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def reports(count: int, seed: int = 0) -> Iterator[str]:
    dice = random.Random(seed)
    pieces = {piece for row in corpus() for piece in re.split(r"(?<=\.) |\n", row["text"])}
    pool = [piece.split() for piece in sorted(pieces) if piece[-1:] == "." and ":" not in piece]
    odd = [
        "".join(dice.choices(string.ascii_lowercase, k=dice.randint(4, 11))) for _ in range(30_000)
    ]

    def sentence() -> str:
        words = [
            f"{dice.uniform(1, 60):.1f}"
            if word.isdigit()
            else dice.choice(("left", "right", "bilateral"))
            if word in ("left", "right")
            else word
            for word in dice.choice(pool)
        ]
        if dice.random() < 0.25:
            words.insert(dice.randrange(len(words)), dice.choice(odd))
        return " ".join(words)

    for number in range(count):
        text = f"CT HEAD, order {7_000_000 + number}\nINDICATION: {sentence()}\nFINDINGS:"
        while len(text) < 870:
            text += " " + sentence()
        yield f"{text}\nIMPRESSION: {sentence()}"


def hl7_message(number: int, text: str) -> str:
    lines = re.sub(r"[|^~\\&]", " ", text).replace("\n", "~")
    return (
        f"MSH|^~\\&|RIS|TEST|WETREAD|TEST|20240506093000||ORU^R01|{number}|P|2.5.1\r"
        f"PID|||TEST{number}||TEST^PATIENT\rOBR|1||HL{number:07}\rOBX|1|TX|||{lines}||||||F\r"
    )


def fhir_line(number: int, text: str) -> str:
    form = {"contentType": "text/plain", "data": base64.b64encode(text.encode()).decode()}
    report = {"resourceType": "DiagnosticReport", "id": f"r{number}", "presentedForm": [form]}
    return json.dumps({**report, "status": "final"}) + "\n"


def peer(table: Path) -> tuple[float, float]:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    rows = corpus()
    vectorizer = CountVectorizer(ngram_range=(1, 3), token_pattern=r"[^\W_]+")
    counts = vectorizer.fit_transform(row["text"] for row in rows)
    models = [
        LogisticRegression(solver="liblinear").fit(counts, [key in row["present"] for row in rows])
        for key in FINDINGS
    ]
    with table.open(newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    start, cpu = time.perf_counter(), time.process_time()
    counts = vectorizer.transform(texts)
    for model in models:
        model.predict_proba(counts)
    return time.perf_counter() - start, time.process_time() - cpu
