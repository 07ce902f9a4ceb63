"""A quick test that lets a flat proof above order 1 clear many sets of probes at once.

A word r ^ y, with r a random that is newer than any in y, is *padded* by r. Every word is a function of
*tokens*: input shares, randoms and padded words. Tokens with different pads are uniform and independent of
the rest. Where two have the same pad, r and the tokens of y take their place. The words are safe if some
share of each secret is never needed.
"""

from collections import defaultdict
from collections.abc import Iterable

from aesgen.verify.prove.graph import Graph, Kind, Word


class Pads:
    def __init__(self, graph: Graph) -> None:
        self._tokens: list[int] = []  # of each word, as a mask
        self._by_pad: dict[Word, int] = {}
        self._unpadded: dict[int, int] = {}  # token -> what takes its place
        secrets: dict[Word, int] = defaultdict(int)  # secret -> the tokens of its shares
        bare = []
        newest: list[int] = []  # of each word, the number of the last random in it
        token = 1
        for word in graph.words:
            newest.append(max((newest[operand.number] for operand in word.operands), default=-1))
            tokens = 0
            for operand in word.operands:
                tokens |= self._tokens[operand.number]
            if word in graph.shares:
                secrets[graph.shares[word].secret] |= token
            elif word.kind is Kind.SECRET:
                bare.append(token)
            elif word.kind is Kind.RANDOM:
                newest[-1], self._by_pad[word], self._unpadded[token] = word.number, token, token
            elif word.kind is Kind.XOR and (pad := _pad(word, newest)):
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


def _pad(word: Word, newest: list[int]) -> Word | None:
    for pad, rest in (word.operands, word.operands[::-1]):
        if newest[pad.number] == pad.number > newest[rest.number]:
            return pad
    return None
