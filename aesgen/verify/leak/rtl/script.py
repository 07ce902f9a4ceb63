"""Chooses the calls that the core runs, and lays them out for the bench with a small program that makes them.

The bench stops each trace where that program writes to a bell: before each call, in the random source, and
at the end. There it checks results and fills buffers, in no time and unseen by any probe.
"""

import struct
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from aesgen.verify.leak.rtl.recording import Call, Memory, Recording
from aesgen.verify.symbolic import Binary
from aesgen.verify.symbolic.executor import RANDOM, RETURN

PAGE = 1024  # as in bench.cpp
PROGRAM = range(RETURN, RETURN + 2 * PAGE)  # its code and its table
START = RETURN + 0x80  # where each wrapper starts its core

_NEXT_CALL = RETURN + 0x200
_REGISTERS = RETURN + PAGE  # for the next call; the place of x0 has its entry, and that of a0 a draw's result
_CALL_BELL, _DRAW_BELL = _REGISTERS + 0x80, _REGISTERS + 0x84
_RA, _T0, _A0 = 1, 5, 10


@dataclass
class Stop:
    bell: int
    call: Call  # the one that runs until here, or else the first
    done: int  # instructions, roughly
    puts: Memory
    expected: Memory = field(default_factory=dict)  # checked first


@dataclass(frozen=True)
class Script:
    recording: Recording
    calls: tuple[Call, ...]
    varied: frozenset[int]  # the public inputs that are random in both groups; the rest are the same in all
    stops: tuple[Stop, ...]

    @property
    def instructions(self) -> int:
        return self.stops[-1].done


def scripts(binary: Binary, recordings: Iterable[Recording], functions: Collection[str]) -> Iterator[Script]:
    """Each way through a function runs once. The bench writes what the other calls would leave."""
    seen: set[tuple[str, int, bool]] = set()  # a function, its instructions, and whether inputs varied
    for recording in recordings:
        chosen, bare = [], recording.without_inputs()
        varies = any(call.revealed for call in recording.calls)
        for call in recording.calls:
            if not bare.isdisjoint(call.revealed):
                break  # its result depends on the key alone, so the groups would differ by right
            ways = {(call.function, call.instructions, each) for each in (varies, False)}
            if call.function in functions and seen.isdisjoint(ways):
                chosen.append(call)
                seen.add((call.function, call.instructions, varies))
        if chosen:
            calls = recording.calls[: recording.calls.index(chosen[-1]) + 1]
            varied = recording.inputs_behind([node for call in calls for node in call.revealed])
            yield Script(recording, tuple(chosen), frozenset(varied), tuple(_stops(binary, calls, chosen)))


def _stops(binary: Binary, calls: Sequence[Call], chosen: Sequence[Call]) -> Iterator[Stop]:
    stop = Stop(_CALL_BELL, chosen[0], 0, {})
    for call in calls:
        stop.puts |= call.puts
        if call not in chosen:
            stop.puts |= call.writes
            continue
        stop.puts |= {
            _REGISTERS + 4 * at: value for at, value in enumerate([call.entry, *call.registers[1:]])
        }
        yield stop
        for number, draw in enumerate(call.draws):
            done = stop.done + call.instructions * number // len(call.draws)
            yield Stop(_DRAW_BELL, call, done, draw.puts | {_REGISTERS + 4 * _A0: draw.result})
        stop = Stop(_CALL_BELL, call, stop.done + call.instructions, {}, _results(binary, call))
    stop.puts[_REGISTERS] = RETURN  # the core idles in the program
    yield stop


def _results(binary: Binary, call: Call) -> Memory:
    """What it computes outside the stack, where the executor has stand-ins for a verdict and for junk."""
    stack = call.registers[binary.isa.stack_pointer]
    frames = range(stack - (1 << 22), stack)
    return {at: value for at, value in call.writes.items() if type(value) is not int and at not in frames}


def pages(
    binary: Binary, script: Script, registers: int
) -> tuple[dict[int, bytearray], dict[int, bytearray]]:
    """Those that all traces share, and those that each has for itself, by address."""
    written = {_REGISTERS, *(at for stop in script.stops for at in stop.puts)}
    written.update(at for call in script.calls for at in call.writes)
    own = {at - at % PAGE: bytearray(PAGE) for at in written}
    shared: dict[int, bytearray] = {}
    loaded = [(segment.address, segment.data) for segment in binary.image.segments]
    for start, data in (*loaded, *_program(registers)):
        for page in range(start - start % PAGE, start + len(data), PAGE):
            low, high = max(page, start), min(page + PAGE, start + len(data))
            content = own[page] if page in own else shared.setdefault(page, bytearray(PAGE))
            content[low - page : high - page] = data[low - start : high - start]
    return shared, own


def _program(registers: int) -> Iterator[tuple[int, bytes]]:
    """It clears nothing on its way in: what the library leaves in the core meets the next instruction."""
    base = RETURN | _T0 << 7 | 0x37  # lui t0

    def load(register: int, slot: int) -> int:
        return (_REGISTERS - RETURN + 4 * slot) << 20 | _T0 << 15 | 2 << 12 | register << 7 | 0x03

    def ring(bell: int) -> int:
        high, low = divmod(bell - RETURN, 32)
        return high << 25 | _T0 << 15 | 2 << 12 | low << 7 | 0x23

    def jump(register: int, offset: int = 0) -> int:
        return offset << 20 | register << 15 | 0x67

    loads = [load(number, number) for number in range(1, registers) if number != _T0]
    parts = {
        RETURN: [base, jump(_T0, _NEXT_CALL - RETURN)],
        START: [base, jump(_T0, _NEXT_CALL - RETURN)],
        RANDOM: [base, ring(_DRAW_BELL), load(_A0, _A0), jump(_RA)],
        _NEXT_CALL: [ring(_CALL_BELL), *loads, load(_T0, 0), jump(_T0)],
    }
    return ((address, struct.pack(f"<{len(words)}I", *words)) for address, words in parts.items())
