"""Quick tests by pads. `Pads` lets a flat proof above order 1 clear many sets of probes at once.

A word r ^ y, with r a random that is newer than any in y, is *padded* by r. Every word is a function of
*tokens*: input shares, randoms and padded words. Tokens with different pads are uniform and independent of
the rest. Where two have the same pad, r and the tokens of y take their place. The words are safe if some
share of each secret is never needed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from aesgen.verify.prove.graph import Graph, Kind, Word

_MOST_TOKENS = 512

Tokens = dict[Word, Word]
"""Padded words by their pads. A bare random is its own."""


class Pads:
    def __init__(self, graph: Graph) -> None:
        self._tokens: list[int] = []  # of each word, as a mask
        self._by_pad: dict[Word, int] = {}
        self._unpadded: dict[int, int] = {}  # token -> what takes its place
        secrets: dict[Word, int] = defaultdict(int)  # secret -> the tokens of its shares
        bare = []
        newest, token = _newest_randoms(graph), 1
        for word in graph.words:
            tokens = 0
            for operand in word.operands:
                tokens |= self._tokens[operand.number]
            if word in graph.shares:
                secrets[graph.shares[word].secret] |= token
            elif word.kind is Kind.SECRET:
                bare.append(token)
            elif word.kind is Kind.RANDOM:
                self._by_pad[word] = self._unpadded[token] = token
            elif pad := _pad(word, newest):
                self._by_pad[pad] |= token
                self._unpadded[token] = tokens
            else:
                self._tokens.append(tokens)
                continue
            self._tokens.append(token)
            token <<= 1
        self._revealing = [*bare, *secrets.values()]

    def tokens(self, words: Iterable[Word]) -> int:
        tokens = 0
        for word in words:
            tokens |= self._tokens[word.number]
        return tokens

    def safe(self, tokens: int) -> bool:
        for same_pad in reversed(self._by_pad.values()):
            clash = tokens & same_pad
            if clash & (clash - 1):
                tokens ^= clash
                while clash:
                    tokens |= self._unpadded[clash & -clash]
                    clash &= clash - 1
        return all(tokens & shares != shares for shares in self._revealing)


class NearestPads:
    """The same for a long run, but only where no two tokens have one pad, so nothing behind a pad matters.

    It suits work on one share of what has been refreshed, whatever came before.
    """

    def __init__(self, graph: Graph) -> None:
        self._newest = _newest_randoms(graph)
        self._tokens: dict[Word, Tokens | None] = {}

    def proves(self, words: Collection[Word]) -> bool:
        """Whether these words together are independent of the secrets. False says nothing."""
        # A word tells nothing beside all of its operands.
        words = [word for word in words if not (word.operands and set(word.operands) <= set(words))]
        pending, known = list(words), self._tokens
        while pending:
            word = pending[-1]
            pad = word if word.kind is Kind.RANDOM else _pad(word, self._newest)
            if pad or not word.origins:
                known[word] = {pad: word} if pad else {}
            elif word.kind is Kind.SECRET or any(known.get(operand, {}) is None for operand in word.operands):
                known[word] = None
            elif missing := [operand for operand in word.operands if operand not in known]:
                pending.append(missing[-1])
                continue
            elif word not in known:
                known[word] = _merged(known[operand] for operand in word.operands)
            pending.pop()
        return _merged(known[word] for word in words) is not None


def _merged(parts: Iterable[Tokens | None]) -> Tokens | None:
    """None if a pad is in two forms, or the tokens are too many to keep for every word."""
    merged: Tokens = {}
    for tokens in parts:
        if tokens is None or any(merged.setdefault(pad, word) is not word for pad, word in tokens.items()):
            return None
    return merged if len(merged) <= _MOST_TOKENS else None


def _newest_randoms(graph: Graph) -> list[int]:
    """Of each word, the number of the last random in it. The masks of inputs do not count."""
    newest: list[int] = []
    for word in graph.words:
        inherited = max((newest[operand.number] for operand in word.operands), default=-1)
        newest.append(word.number if word.is_drawn else inherited)
    return newest


def _pad(word: Word, newest: list[int]) -> Word | None:
    for pad, rest in (word.operands, word.operands[::-1]) if word.kind is Kind.XOR else ():
        if newest[pad.number] == pad.number > newest[rest.number]:
            return pad
    return None
