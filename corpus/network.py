"""The labeler's two networks in torch: one reads a sentence, the other a report's sentences."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wetread.reports.statements import QUALITIES, TOPICS

WIDTH, MEMORY = 64, 64
"""The numbers that stand for a word, and those that each direction of reading remembers."""
GIST, CONTEXT = 64, 40
"""The numbers that stand for a sentence, and those that are remembered of others, each way."""
NOISE = 0.25
"""The share of numbers that training drops, against learning by heart."""
MOST_LOWERED = 2
"""In log odds. Context may explain a sentence, but must not talk a plain finding away."""
SUMMARY = GIST + len(TOPICS)
"""What the second network is told of a sentence."""
_SCORES = len(TOPICS) + len(QUALITIES) - 1


class BothWays(nn.Module):
    """Reads sequences forwards and backwards. Neither reading passes through padding."""

    def __init__(self, size: int, memory: int) -> None:
        super().__init__()
        self.ahead, self.back = nn.LSTM(size, memory), nn.LSTM(size, memory)

    def forward(self, steps: Tensor, padding: Tensor | None) -> Tensor:
        """By step and sequence. The padding, if there is any, lies at the end."""
        back = _reversed(self.back(_reversed(steps, padding))[0], padding)
        return _dropped(torch.cat([self.ahead(steps)[0], back], dim=2), self.training)


class SentenceNetwork(nn.Module):
    """Each word scores each topic. The best word speaks for it, and gives it its qualities."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.table = nn.Parameter(table)
        self.recurrent = BothWays(WIDTH, MEMORY)
        self.scores = nn.Linear(2 * MEMORY + WIDTH, _SCORES)
        self.gist = nn.Linear(2 * MEMORY + WIDTH, GIST)
        self.quality_bias = nn.Parameter(torch.full((len(TOPICS), len(QUALITIES) - 1), -2.0))
        nn.init.constant_(self.scores.bias[: len(TOPICS)], -5)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """As `read`, from inputs by word, sentence and column."""
        return self.read(functional.embedding(inputs, self.table).sum(dim=2), None)

    def read(self, words: Tensor, padding: Tensor | None) -> tuple[Tensor, Tensor]:
        """Log odds by sentence, topic and quality; and each sentence's gist, for the report."""
        words = _dropped(words, self.training)
        states = torch.cat([self.recurrent(words, padding), words], dim=2)
        scores = self.scores(states).permute(1, 2, 0)
        topics, qualities = scores[:, : len(TOPICS)], scores[:, len(TOPICS) :]
        if padding is not None:
            topics = topics.masked_fill(padding.T[:, None], -1e4)
            states = states.masked_fill(padding[..., None], -1e4)
        raised = topics.logsumexp(dim=2)
        bound = topics.softmax(dim=2) @ qualities.transpose(1, 2) + self.quality_bias
        gist = torch.cat([self.gist(states.max(dim=0).values).tanh(), raised.sigmoid()], dim=1)
        return torch.cat([raised[..., None], bound], dim=2), gist


class ReportNetwork(nn.Module):
    """Revises each sentence in the light of the others, which tell what "it" means."""

    def __init__(self) -> None:
        super().__init__()
        self.recurrent = BothWays(SUMMARY, CONTEXT)
        self.hidden = nn.Linear(SUMMARY + 2 * CONTEXT, 2 * CONTEXT)
        self.changes = nn.Linear(2 * CONTEXT, _SCORES)

    def forward(self, gists: Tensor, padding: Tensor | None = None) -> Tensor:
        """From gists by sentence and report, what to add to the log odds, by report and sentence.

        There is one number for each topic, and then one for each quality but the first.
        """
        states = self.recurrent(gists, padding)
        changes = self.changes(self.hidden(torch.cat([states, gists], dim=2)).relu())
        return (functional.elu(changes / MOST_LOWERED) * MOST_LOWERED).transpose(0, 1)


def _reversed(steps: Tensor, padding: Tensor | None) -> Tensor:
    """Each sequence from its last step to its first, with the padding still at the end."""
    if padding is None:
        return steps.flip(0)
    count, sequences = padding.shape
    step = ((~padding).sum(dim=0) - 1 - torch.arange(count)[:, None]) % count
    return functional.embedding(step * sequences + torch.arange(sequences), steps.flatten(0, 1))


def _dropped(values: Tensor, training: bool) -> Tensor:
    """Dropout, of the same numbers all along a sequence, which is much quicker to draw."""
    return values * functional.dropout(torch.ones_like(values[:1]), NOISE) if training else values
