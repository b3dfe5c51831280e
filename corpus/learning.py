"""How the labeler's networks learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from corpus import network
from corpus.network import ReportNetwork, SentenceNetwork
from wetread.reports.network.inputs import COLUMNS
from wetread.reports.statements import TOPICS

BATCH, GROUPS = 128, 3
"""Sentences in a step. They are read in groups of about one length, so that little is padding."""
JOINED = 1_000
"""Texts of joined sentences in an epoch."""
RATE, MAP_RATE, TABLE_RATE = 6e-3, 1.5e-3, 1.2e-2
ALONE = 0.3
"""How much it counts that a sentence is also right without its context."""
# Against learning by heart.
HIDE_RULES, HIDE_INPUT, DECAY, NUDGE = 0.3, 0.1, 0.1, 1.0
_FROM_RULES = [COLUMNS.index("concept"), COLUMNS.index("verdict")]


@dataclass(frozen=True)
class Example:
    """One report. A labelled line may have several sentences, of which any may raise its topics."""

    sentences: list[np.ndarray]
    line: np.ndarray
    """By sentence, its line."""
    truth: np.ndarray
    """By line, topic and quality: 0, 1, or NaN where it is not labelled."""
    studied: bool
    """The rules were written with sight of it, so they read it better than they do new texts."""


class Learner(nn.Module):
    """An input's vector is a map of its pretrained one, plus a part of its own that starts at 0."""

    def __init__(self, pretrained: np.ndarray, used: np.ndarray) -> None:
        super().__init__()
        self.pretrained, self.used = torch.tensor(pretrained), torch.tensor(used)
        self.place = torch.zeros(len(pretrained), dtype=torch.long)
        self.place[self.used] = torch.arange(len(used))
        self.map = nn.Linear(pretrained.shape[1], network.WIDTH, bias=False)
        self.sentences = SentenceNetwork(torch.zeros(len(used), network.WIDTH))
        self.reports = ReportNetwork()

    def vectors(self, inputs: Tensor) -> Tensor:
        """By word, from inputs by word and column."""
        table = self.sentences.table
        own = functional.embedding_bag(self.place[inputs], table, mode="sum", padding_idx=0)
        return own + self.map(functional.embedding_bag(inputs[:, :2], self.pretrained, mode="sum"))

    def forward(self, words: Tensor, batch: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Log odds by sentence, topic and quality: in context, and alone."""
        lengths = _lengths(batch)
        starts, order = lengths.cumsum(0) - lengths, lengths.argsort()
        read = []
        for group in order.chunk(GROUPS):
            places = torch.arange(lengths[group].max())[:, None]
            padding = places >= lengths[group]
            padded = functional.embedding((starts[group] + places) * ~padding, words)
            read.append(self.sentences.read(padded, padding))
        alone, gists = (torch.cat(parts)[order.argsort()] for parts in zip(*read, strict=True))

        counts = torch.tensor([len(each.sentences) for each in batch])
        padding = torch.arange(counts.max())[:, None] >= counts
        changes = self.reports(pad_sequence(gists.split(counts.tolist())), padding)[~padding.T]
        raised = alone[..., :1] + changes[:, : len(TOPICS), None]
        qualities = alone[..., 1:] + changes[:, None, len(TOPICS) :]
        return torch.cat([raised, qualities], dim=2), alone

    @torch.no_grad()
    def finished(self) -> tuple[SentenceNetwork, ReportNetwork]:
        table = self.map(self.pretrained)
        table[self.used] += self.sentences.table
        sentences = SentenceNetwork(table)
        sentences.load_state_dict(self.sentences.state_dict() | {"table": table})
        return sentences.eval(), self.reports.eval()


def _lengths(batch: Sequence[Example]) -> Tensor:
    return torch.tensor([len(rows) for each in batch for rows in each.sentences])


def _batches(examples: Sequence[Example], random: np.random.Generator) -> Iterator[list[Example]]:
    order = random.permutation(len(examples))
    counts = np.cumsum([len(examples[at].sentences) for at in order]) // BATCH
    for batch in np.split(order, np.flatnonzero(np.diff(counts)) + 1):
        yield [examples[at] for at in batch]


def _inputs(batch: Sequence[Example], random: np.random.Generator) -> Tensor:
    """By word and column. Some are hidden at random, so that the network leans on none."""
    inputs = np.concatenate([rows for each in batch for rows in each.sentences]).astype(np.int64)
    studied = np.array([each.studied for each in batch for _ in each.sentences])
    hidden = random.random(len(studied)) < np.where(studied, 2 * HIDE_RULES, HIDE_RULES)
    inputs[np.ix_(hidden.repeat(_lengths(batch)), _FROM_RULES)] = 0
    inputs[random.random(inputs.shape) < HIDE_INPUT] = 0
    return torch.from_numpy(inputs)


def _loss(learner: Learner, words: Tensor, batch: Sequence[Example]) -> Tensor:
    """Of a line's sentences, only the one that scores highest must raise the line's topic."""
    in_context, alone = learner(words, batch)
    opens_line = np.concatenate([np.diff(each.line, prepend=-1) > 0 for each in batch])
    truth = np.concatenate([each.truth[each.line] for each in batch])
    raised = in_context[..., 0].detach().numpy()
    best = np.maximum.reduceat(raised, np.flatnonzero(opens_line))[opens_line.cumsum() - 1]
    truth[(truth[..., 0] == 1) & (raised < best)] = np.nan
    labelled = np.flatnonzero(~np.isnan(truth))
    wanted = torch.from_numpy(truth.take(labelled))
    errors = [
        functional.binary_cross_entropy_with_logits(
            said.take(torch.from_numpy(labelled)), wanted, reduction="sum"
        )
        for said in (in_context, alone)
    ]
    return ((1 - ALONE) * errors[0] + ALONE * errors[1]) / BATCH


def _learn(learner: Learner, batch: Sequence[Example], random: np.random.Generator) -> float:
    """Works out the gradients: on the words as they are, and nudged the way that harms most."""
    words = learner.vectors(_inputs(batch, random))
    plain = words.detach().requires_grad_()
    loss = _loss(learner, plain, batch)
    loss.backward()
    lengths = _lengths(batch)
    by_sentence = torch.segment_reduce(plain.grad.square().sum(dim=1), "sum", lengths=lengths)
    harm = plain.grad / (by_sentence.sqrt().repeat_interleave(lengths)[:, None] + 1e-12)
    nudged = (plain.detach() + NUDGE * harm).requires_grad_()
    _loss(learner, nudged, batch).backward()
    words.backward(plain.grad + nudged.grad)
    return loss.item()


def trained(
    written: Sequence[Example], joined: Sequence[Example], pretrained: np.ndarray, epochs: int
) -> tuple[SentenceNetwork, ReportNetwork]:
    """Each epoch goes through all that was written, and a new sample of what was joined."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(0)
    seen = np.concatenate([rows.ravel() for each in (*written, *joined) for rows in each.sentences])
    learner = Learner(pretrained, np.union1d(0, np.flatnonzero(np.bincount(seen) > 1)))
    table, *layers = *learner.sentences.parameters(), *learner.reports.parameters()
    groups = [
        {"params": [table], "lr": TABLE_RATE},
        {"params": learner.map.parameters(), "lr": MAP_RATE},
        {"params": layers, "lr": RATE},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=DECAY, fused=True)
    steps = epochs * len(_lengths([*written, *joined[:JOINED]])) / BATCH
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 100, max(1 - step / steps, 0.01))
    )
    for epoch in range(epochs):
        losses = []
        sample = [joined[at] for at in random.choice(len(joined), JOINED, replace=False)]
        for batch in _batches([*written, *sample], random):
            optimizer.zero_grad()
            losses.append(_learn(learner, batch, random))
            nn.utils.clip_grad_norm_(layers, 2)
            optimizer.step()
            schedule.step()
        print(f"epoch {epoch + 1} of {epochs}: loss {np.mean(losses):.3f}", flush=True)
    return learner.finished()
