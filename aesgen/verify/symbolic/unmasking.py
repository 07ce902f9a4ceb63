"""The two operands of an XOR whose result is public. Either follows from the other, so they count as one."""

from collections import deque

from aesgen.verify.symbolic.domain import Observer, Resource, Value

_RECENT = 8  # no resource holds an operand for longer; a pair that is forgotten only counts as two again


class Unmasking(Observer):
    """Stands between the model and its observer. A probe that sees both is told twice, once with each."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self.transition = observer.transition  # type: ignore[method-assign]
        self.pairs: deque[tuple[Value, Value]] = deque(maxlen=_RECENT)

    def together(
        self, address: int, resource: Resource, old: tuple[Value, ...], origin: int, new: tuple[Value, ...]
    ) -> None:
        if self.pairs:
            seen = set(map(id, old + new))
            for a, b in self.pairs:
                if id(a) in seen and id(b) in seen:
                    self.together(address, resource, _without(a, old), origin, _without(a, new))
                    self.together(address, resource, _without(b, old), origin, _without(b, new))
                    return
        self._observer.together(address, resource, old, origin, new)


def _without(word: Value, values: tuple[Value, ...]) -> tuple[Value, ...]:
    return tuple(0 if value is word else value for value in values)
