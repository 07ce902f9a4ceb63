"""Runs embedded targets in Unicorn, and holds them to rules that it would not enforce itself."""

import ctypes
import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any

import unicorn

from aesgen.manifest import Manifest
from aesgen.verify.build.image import Image
from aesgen.verify.emulate import zbkb
from aesgen.verify.emulate.abi import abi_of
from aesgen.verify.emulate.machine import MEMORY_BYTES, Machine
from aesgen.verify.emulate.memory import Fault
from aesgen.verify.emulate.stack import Stack
from aesgen.verify.isa.decode import Kind, decode

# The image lies below these, and nothing at address 0. All are in the RAM of Arm's M profile.
_MEMORY, _STACK_TOP, _STUBS = 0x2000_0000, 0x3000_0000, 0x3800_0000
_CALLBACK, _KERNEL_RETURN, _STOP = _STUBS, _STUBS + 16, _STUBS + 32
_PAGE = 0x1000
_THUMB_IT_STATE = 0x0600FC00
_THUMB_FLAGS = 0xF8000000
_RISCV_ILLEGAL_INSTRUCTION = 2


@dataclass
class _Entry:
    """A function in progress, and what it must leave as it found it."""

    name: str
    kept: dict[str, int]
    return_address: int
    lowest: int  # the lowest stack pointer seen since
    covered: Any = None


class Emulator(Machine):
    """After a call, `stack_used` and `stack_content` tell what it did to the stack."""

    def __init__(self, image: Image, manifest: Manifest) -> None:
        self._target = manifest.target
        self.abi = abi = abi_of(self._target.build.machine, image)
        memory = mmap.mmap(-1, MEMORY_BYTES)
        super().__init__(image, manifest, memoryview(memory), _MEMORY, _CALLBACK | abi.code_bit)
        spare = 1 << 16 if self._target.is_assembly else 1 << 22
        self._stack = Stack(_STACK_TOP, self.constants.get("stack_bytes", 0) // _PAGE * _PAGE + spare)
        self._stack_pointer = _STACK_TOP
        self._entries: list[_Entry] = []
        self._junk = Random(0)
        caller_saved = (*abi.arguments, *abi.temporaries, abi.link)
        self._clobbered = [abi.register(name) for name in caller_saved]

        self._uc = uc = unicorn.Uc(abi.architecture, abi.mode)
        if abi.model is not None:
            uc.ctl_set_cpu_model(abi.model)
        self._load_image()
        data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        uc.mem_map_ptr(_MEMORY, MEMORY_BYTES, data, ctypes.addressof(ctypes.c_char.from_buffer(memory)))
        uc.mem_map_ptr(
            self._stack.addresses.start, len(self._stack.addresses), data, self._stack.words.ctypes.data
        )
        uc.mem_map(_STUBS, _PAGE, unicorn.UC_PROT_EXEC)
        for stub, action in ((_CALLBACK, self._on_callback), (_KERNEL_RETURN, self._on_kernel_return)):
            uc.mem_write(stub, abi.jump)
            uc.hook_add(unicorn.UC_HOOK_BLOCK, action, None, stub, stub)
        for name, symbol in image.symbols.items():
            if symbol.is_global and symbol.address in image.assembly:
                uc.hook_add(
                    unicorn.UC_HOOK_BLOCK, self._on_kernel_entry, name, symbol.address, symbol.address
                )
        # Only byte buffers can be misaligned, and a hook on all memory would be slow.
        watched = self._buffers.addresses
        uc.hook_add(
            unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE,
            self._on_access,
            None,
            watched[0],
            watched[-1],
        )
        uc.hook_add(unicorn.UC_HOOK_INTR, self._on_exception)

    @property
    def stack_content(self) -> bytes:
        """All that the last call left on the stack."""
        return self._stack.read(self._stack_pointer - (self.stack_used or 0), self._stack_pointer)

    @contextmanager
    def tracing(self) -> Iterator[list[tuple[int, int]]]:
        """The callback, and any other stop outside the image, is one run of size 0."""
        trace: list[tuple[int, int]] = []
        hook = self._uc.hook_add(
            unicorn.UC_HOOK_BLOCK,
            lambda _, address, size, __: trace.append((address, size * (address < _STUBS))),
        )
        self._forget_translations()
        try:
            yield trace
        finally:
            self._uc.hook_del(hook)
            self._forget_translations()

    def _forget_translations(self) -> None:
        """Unicorn compiles its hooks into them. A full flush would touch its whole buffer."""
        for start, last, access in self._uc.mem_regions():
            if access & unicorn.UC_PROT_EXEC:
                self._uc.ctl_remove_cache(start, last + 1)

    def _load_image(self) -> None:
        access: dict[int, int] = {}
        for part in self.image.segments:
            rights = unicorn.UC_PROT_EXEC * part.executable | unicorn.UC_PROT_WRITE * part.writable
            if part.addresses != self.image.assembly:  # that must run from execute-only flash
                rights |= unicorn.UC_PROT_READ
            for page in range(part.address // _PAGE, part.addresses[-1] // _PAGE + 1):
                access[page] = access.get(page, 0) | rights
        while access:  # Unicorn is slow with many regions, so map whole runs of pages
            first = stop = min(access)
            rights = access[first]
            while access.get(stop) == rights:
                del access[stop]
                stop += 1
            self._uc.mem_map(first * _PAGE, (stop - first) * _PAGE, rights)
        for part in self.image.segments:
            self._uc.mem_write(part.address, part.data)

    def _size_of(self, type_name: str) -> int:
        return self.image.size_of(type_name)

    def _address(self, symbol: str) -> int | None:
        found = self.image.symbols.get(symbol)
        return found.address | self.abi.code_bit if found else None

    def _invoke(self, address: int, words: Sequence[int], wide: Sequence[bool]) -> int:
        self._stack.paint()
        self._scramble([*self._clobbered, *map(self.abi.register, self.abi.callee_saved)])
        self._pass_arguments(words, wide)
        self._set(self.abi.link, _STOP | self.abi.code_bit)
        entry = self._enter("it", self.abi.callee_saved)
        self._entries = [entry]
        try:
            self._uc.emu_start(address, _STOP, count=self.instruction_limit)
        except unicorn.UcError as error:
            if error.errno == unicorn.UC_ERR_READ_PROT:
                raise Fault(
                    f"it read data from its own code {self._where()}; flash may be execute-only"
                ) from None
            raise Fault(f"it crashed {self._where()}: {error}") from None
        if self._get("pc") != _STOP:
            raise Fault(f"it did not return within {self.instruction_limit} instructions")
        self.stack_used = self._leave(entry)
        return self._get(self.abi.arguments[0])

    def _pass_arguments(self, words: Sequence[int], wide: Sequence[bool]) -> None:
        abi, slots = self.abi, list[int]()
        for word, is_wide in zip(words, wide, strict=False):
            if is_wide and abi.word_bytes == 4:
                on_aligned_stack = len(slots) >= len(abi.arguments) and abi.stack_alignment >= 8
                padding = len(slots) % 2 if abi.even_pairs or on_aligned_stack else 0
                slots += [0] * padding + [word % 2**32, word >> 32]
            else:
                slots.append(word % 256**abi.word_bytes)
        for name, slot in zip(abi.arguments, slots, strict=False):
            self._set(name, slot)
        rest = b"".join(slot.to_bytes(abi.word_bytes, "little") for slot in slots[len(abi.arguments) :])
        self._stack_pointer = _STACK_TOP - len(rest) - -len(rest) % 16
        self._uc.mem_write(self._stack_pointer, rest)
        self._set("sp", self._stack_pointer)

    def _enter(self, name: str, kept: Sequence[str]) -> _Entry:
        values = {register: self._get(register) for register in (*kept, "sp")}
        return _Entry(name, values, self._get(self.abi.link), values["sp"])

    def _leave(self, entry: _Entry) -> int:
        """Check the registers, and return the depth of stack that was used."""
        if changed := [name for name, value in entry.kept.items() if self._get(name) != value]:
            raise Fault(f"{entry.name} did not keep {', '.join(changed)}")
        return entry.kept["sp"] - min(entry.lowest, self._stack.lowest_written(entry.kept["sp"]))

    def _on_kernel_entry(self, uc: Any, address: int, size: int, name: str) -> None:
        """The C caller saves registers too, so a kernel is only seen clearly from its own entry."""
        if self._get(self.abi.link) == _KERNEL_RETURN | self.abi.code_bit:
            return  # a loop or a tail call, within a kernel that is already watched
        entry = self._enter(name, self.abi.callee_saved)
        entry.covered = self._stack.cover(entry.lowest)
        self._note_stack_pointer()
        self._entries.append(entry)
        self._set(self.abi.link, _KERNEL_RETURN | self.abi.code_bit)

    def _on_kernel_return(self, *hook: object) -> None:
        entry = self._entries.pop()
        self.kernel_stack_used = max(self.kernel_stack_used or 0, self._leave(entry))
        self._stack.uncover(entry.covered)
        self._set(self.abi.temporaries[0], entry.return_address)

    def _on_callback(self, *hook: object) -> None:
        abi = self.abi
        if self._note_stack_pointer() % abi.stack_alignment:
            raise Fault(f"the stack is not aligned to {abi.stack_alignment} bytes at the random callback")
        state, out, length = map(self._get, abi.arguments[:3])
        result, content = self._draw(state, length)
        live_stack = range(self._get("sp"), _STACK_TOP)
        places = (live_stack, self._objects.addresses, self._buffers.addresses)
        if content and not any(out in place and out + length <= place.stop for place in places):
            raise Fault("it gave the random callback a buffer that is not its own")
        self._uc.mem_write(out, content)
        return_address = self._get(abi.link)
        self._scramble(self._clobbered)
        self._set(abi.arguments[0], result % 256**abi.word_bytes)
        self._set(abi.temporaries[0], return_address)
        if abi.architecture == unicorn.UC_ARCH_ARM:
            self._set("apsr_nzcv", self._junk.getrandbits(32) & _THUMB_FLAGS)

    def _on_access(self, uc: Any, access: int, address: int, size: int, *hook: object) -> None:
        is_thumb = self.abi.architecture == unicorn.UC_ARCH_ARM
        if is_thumb and (status := self._get("cpsr")) & _THUMB_IT_STATE:
            self._set("cpsr", status & ~_THUMB_IT_STATE)  # or Unicorn would stay in the IT block
        if address % size == 0:
            return
        # Even a Cortex-M that allows it for one word never does for several.
        if "unaligned" not in self._target.features or (
            is_thumb and decode("thumb", self.image, self._get("pc"), 4)[0].kind is Kind.MULTIPLE
        ):
            raise Fault(f"it made a misaligned access of {size} bytes {self._where()}")

    def _on_exception(self, uc: Any, number: int, _: object) -> None:
        build = self._target.build
        if number == _RISCV_ILLEGAL_INSTRUCTION and "zbkb" in "".join(build.zig + build.flags):
            # Unicorn has already stepped over the instruction.
            word = int.from_bytes(uc.mem_read(self._get("pc") - 4, 4), "little")
            a, b = (self._get(f"x{word >> field & 31}") for field in (15, 20))
            if (result := zbkb.execute(word, a, b, 8 * self.abi.word_bytes)) is not None:
                if destination := word >> 7 & 31:
                    self._set(f"x{destination}", result)
                return
        raise Fault(f"it crashed {self._where()}: processor exception {number}")

    def _note_stack_pointer(self) -> int:
        pointer = self._get("sp")
        for entry in self._entries:
            entry.lowest = min(entry.lowest, pointer)
        return pointer

    def _scramble(self, registers: Sequence[int]) -> None:
        for register in registers:
            self._uc.reg_write(register, self._junk.getrandbits(8 * self.abi.word_bytes))

    def _where(self) -> str:
        return f"at {self.image.describe(self._get('pc'))}"

    def _get(self, name: str) -> int:
        return int(self._uc.reg_read(self.abi.register(name)))

    def _set(self, name: str, value: int) -> None:
        self._uc.reg_write(self.abi.register(name), value)
