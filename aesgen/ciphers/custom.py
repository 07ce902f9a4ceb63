"""A user's own circuit, with one instance in each lane."""

from aesgen.ciphers.component import Component
from aesgen.ciphers.interface import WordCipher
from aesgen.circuit import Circuit
from aesgen.ir import Stage
from aesgen.ir.builder import SECRET, Builder
from aesgen.ir.gates import apply_circuit
from aesgen.ir.memory import Sharings
from aesgen.ir.program import Access, Function, Value


def circuit_cipher(circuit: Circuit) -> WordCipher:
    return WordCipher(lambda request: [_component(circuit, request.memory)])


def _component(circuit: Circuit, memory: Sharings) -> Component:
    constants = {
        "inputs": len(circuit.inputs),
        "outputs": len(circuit.outputs),
        "lanes": 8 * memory.word_bytes,
    }
    entries = [circuit_entry(circuit, memory), *_sharing_entries(memory)]
    left_out = {"share": "takes its words unmasked", "unshare": "gives its words out unmasked"}
    return Component(
        "circuit",
        entries,
        constants,
        {"circuit": circuit},
        (circuit,),
        left_out=left_out,
        on_shares=("circuit",),
    )


def circuit_entry(circuit: Circuit, memory: Sharings) -> Function:
    b = Builder(8 * memory.word_bytes)
    out, source = b.param("out"), b.source("in")
    with b.stage(Stage.CIRCUIT):
        inputs = [b.load(source, memory.access(k), SECRET, name) for k, name in enumerate(circuit.inputs)]
        outputs = apply_circuit(b, circuit, [[word] for word in inputs])
        memory.store(b, out, [word for (word,) in outputs])
    return b.function("circuit", contract=f"The circuit {circuit.name} on shares.", independent=True)


def _sharing_entries(memory: Sharings) -> list[Function]:
    """The helpers that take plain words to shares and back."""
    plain = Access(0, memory.word_bytes)

    def share(b: Builder, pointers: list[Value]) -> list[Value]:
        out, source = pointers
        memory.store(b, out, [b.share(b.load(source, plain))])
        return [b.advance(out, memory.size(1)), b.advance(source, plain.size)]

    def unshare(b: Builder, pointers: list[Value]) -> list[Value]:
        out, source = pointers
        b.store(out, plain, b.unmask(*memory.load(b, source, 1)))
        return [b.advance(out, plain.size), b.advance(source, memory.size(1))]

    entries = []
    for body, contract in ((share, "Splits words into shares."), (unshare, "Adds shares up.")):
        b = Builder(8 * memory.word_bytes)
        pointers = [b.param("out"), b.source("in")]
        with b.stage(Stage.SHARE):
            b.loop(b.param("wires", "count"), pointers, body)
        entries.append(b.function(body.__name__, contract=contract))
    return entries
