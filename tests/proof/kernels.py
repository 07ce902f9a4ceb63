"""Runs the kernels of a masked program with no C around them, for the tests of a masking pass."""

from aesgen.ir.interpreter import Interpreter
from aesgen.verify.prove.masked_program import ProgramSymbols, describe
from aesgen.verify.prove.trace import Trace


class Kernels:
    def __init__(self, program):
        self.program, self.trace = program, Trace(program.word_bits, describe)
        self.interpreter = Interpreter(program, ProgramSymbols(self.trace))

    def room(self):
        return self.interpreter.allocate(1 << 24)

    def shared(self, size, count=1):
        """A buffer of `count` secrets of `size` bytes, each as its shares one after another."""
        shares, step, buffer = self.program.shares, self.program.word_bits // 8, self.room()
        for start in range(buffer, buffer + count * shares * size, shares * size):
            for at in range(0, size, step):
                for position, share in enumerate(self.trace.graph.sharing(shares)):
                    self.interpreter.write(start + position * size + at, share, min(step, size - at))
        return buffer


def record(program, constants, prefix="aesgen"):
    """A trace of a circuit, or of AES's key set-up and a batch in each direction."""
    kernels, names = Kernels(program), [entry.name for entry in program.entries]
    run = kernels.interpreter.run
    if "circuit" in names:
        run("circuit", kernels.room(), kernels.shared(program.word_bits // 8, constants["inputs"]))
        return [kernels.trace]
    keys = kernels.room()
    run("init_shared", keys, kernels.shared(constants["key_bytes"]))
    for name in ("encrypt_shared", "decrypt_shared" if "decrypt_shared" in names else "encrypt_shared"):
        run(name, keys, kernels.shared(constants["batch_bytes"]))
    return [kernels.trace]
