"""Sorts statements into layers, so that rolled code has few and long loops over shares."""

from collections.abc import Iterable, Sequence

from aesgen.ir.ops import is_product
from aesgen.ir.program import SECRET, Call, Load, Loop, Op, Statement, Store, Value, uses

PUBLIC, LINEAR, GADGETS = range(3)  # layer k is of kind k % 3


def _has_secret(values: Iterable[Value]) -> bool:
    return any(value.share is SECRET for value in values)


def is_gadget(statement: Statement) -> bool:
    if not isinstance(statement, Op):
        return False
    return statement.kind in ("share", "refresh") or (is_product(statement) and _has_secret(statement.args))


def _is_linear(statement: Statement) -> bool:
    """Whether it belongs in a loop over shares."""
    if isinstance(statement, Store):
        return bool(statement.access.stride)
    touches = _has_secret((*statement.args, *statement.results))
    return isinstance(statement, Op | Load) and touches and not is_gadget(statement)


def in_layers(statements: Sequence[Statement]) -> list[list[Statement]]:
    """Each statement as early as it can be, in layers of three kinds by turns: public, linear, gadgets."""
    layers: list[list[Statement]] = []
    made: dict[Value, int] = {}
    floor = last_access = 0
    for statement in statements:
        kind = GADGETS if is_gadget(statement) else LINEAR if _is_linear(statement) else PUBLIC
        layer = max([floor, *(made.get(value, 0) for value in uses(statement))])
        if isinstance(statement, Call | Loop):
            layer = len(layers)
        elif not isinstance(statement, Op):
            layer = max(layer, last_access)
        layer += (kind - layer) % 3
        if not isinstance(statement, Op):
            last_access = layer
        layers += [[] for _ in range(len(layers), layer + 1)]
        layers[layer].append(statement)
        if isinstance(statement, Call | Loop):
            floor = layer + 3
        # An unmasked value is ready only once its loop has ended, and a gadget takes its operands from one.
        late = kind == GADGETS or (isinstance(statement, Op) and statement.kind == "unmask")
        made.update(dict.fromkeys(statement.results, layer + late))
    return layers
