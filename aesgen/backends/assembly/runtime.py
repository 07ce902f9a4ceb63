"""The two routines that every assembly file has: one calls the random source, and one ends an entry."""

from aesgen.backends.assembly.emitter import Emitter
from aesgen.backends.assembly.frame import WIPE_WORDS, Frame
from aesgen.backends.assembly.guard import LATCHES, LOADS, STORES, Guard
from aesgen.backends.assembly.machine import Line
from aesgen.ir.stage import Stage

_FAILED = ".Lfailed"
_ERR_RNG = -3

REFILL_CONTRACT = "Asks the random source for as many bytes as the third argument register says."
LEAVE_CONTRACT = "Wipes the frame and the registers, and returns from the entry."


def refill(frame: Frame) -> list[Line]:
    """The source is the user's code, and may save any register on the stack: it must find no share."""
    isa, pool = frame.isa, frame.pool
    state, buffer, size, function = isa.arguments[:4]
    emit = Emitter(frame, Guard((), None, False))
    emit.stage = Stage.RANDOM
    emit.plain("move", pool, isa.link)
    others = [register for register in frame.registers if register not in (*isa.arguments[:4], isa.link)]
    emit.clear([*others, *LATCHES, STORES])
    emit.plain("load", function, isa.stack, imm=frame.address(frame.source))
    emit.plain("load", state, function, imm=isa.word_bytes)
    emit.plain("load", function, function, imm=0)
    emit.plain("address", buffer, imm=frame.pool_offset)
    emit.plain("call-register", "", function)
    emit.plain("branch-nonzero", "", state, label=_FAILED)
    if frame.places:  # it may have left randoms anywhere
        scratch = [register for register in others if register not in isa.callee_saved]
        emit.clear([buffer, size, function, *scratch, *LATCHES, LOADS, STORES])
    emit.plain("move", isa.link, pool)
    emit.plain("address", pool, imm=frame.pool_offset)
    emit.plain("return")
    emit.plain("label", label=_FAILED)
    emit.plain("const", state, imm=_ERR_RNG, comment="and on into leave")
    return emit.lines


def leave(frame: Frame) -> list[Line]:
    isa = frame.isa
    _, cursor, left, zero = isa.arguments[:4]
    emit = Emitter(frame, Guard((), None, False))
    emit.plain("address", cursor, imm=0)
    emit.plain("const", left, imm=frame.size // (WIPE_WORDS * isa.word_bytes))
    emit.plain("const", zero, imm=0)
    emit.plain("label", label=".Lwipe")
    for word in range(WIPE_WORDS):
        emit.plain("store", "", cursor, zero, imm=word * isa.word_bytes)
    emit.plain("add", cursor, cursor, imm=WIPE_WORDS * isa.word_bytes)
    emit.plain("count-down", "", left, label=".Lwipe")
    emit.plain("and", zero, zero, zero, comment="clear")
    for register in frame.usable:
        if register not in (*isa.arguments[:4], *frame.saved):
            emit.plain("move", register, zero, comment="clear")
    return emit.lines
