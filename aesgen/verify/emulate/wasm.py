"""Runs WebAssembly in wasmtime."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import wasmtime

from aesgen.manifest import Manifest
from aesgen.verify.build.image import SIZE_OF, Image
from aesgen.verify.emulate.machine import MEMORY_BYTES, Machine
from aesgen.verify.emulate.memory import Fault

_PAGE = 1 << 16


@lru_cache(maxsize=2)
def _compiled(content: bytes) -> tuple[wasmtime.Engine, wasmtime.Module]:
    config = wasmtime.Config()
    config.consume_fuel = True
    engine = wasmtime.Engine(config)
    return engine, wasmtime.Module(engine, content)


class WasmMachine(Machine):
    def __init__(self, image: Image, manifest: Manifest) -> None:
        engine, module = _compiled(image.content)
        self._store = wasmtime.Store(engine)
        self._exports: dict[str, Any] = dict(wasmtime.Instance(self._store, module, []).exports(self._store))
        self._table = self._exports["__indirect_function_table"]
        self._pointers: dict[str, int] = {}
        memory = self._exports["memory"]
        base = memory.grow(self._store, MEMORY_BYTES // _PAGE) * _PAGE
        self._memory = memoryview(memory.get_buffer_ptr(self._store)).cast("B")
        word = wasmtime.ValType.i32()
        callback = wasmtime.Func(self._store, wasmtime.FuncType([word] * 3, [word]), self._callback)
        super().__init__(
            image, manifest, self._memory[base:], base, self._table.grow(self._store, 1, callback)
        )

    def close(self) -> None:
        """A store reserves over four gigabytes of addresses."""
        self._store.close()

    def _callback(self, state: int, out: int, length: int) -> int:
        result, content = self._draw(state, length % 2**32)
        if not 0 < out <= len(self._memory) - len(content):
            raise Fault("it gave the random callback a buffer outside memory")
        self._memory[out : out + len(content)] = content
        return result

    def _size_of(self, type_name: str) -> int:
        address = self._exports[SIZE_OF + type_name].value(self._store)
        return int.from_bytes(self._memory[address : address + 4], "little")

    def _address(self, symbol: str) -> int | None:
        if symbol not in self._pointers and (function := self._exports.get(symbol)) is not None:
            self._pointers[symbol] = self._table.grow(self._store, 1, function)
        return self._pointers.get(symbol)

    def _invoke(self, address: int, words: Sequence[int], wide: Sequence[bool]) -> int:
        self._store.set_fuel(self.instruction_limit)
        try:
            result = self._table.get(self._store, address)(self._store, *words)
        except wasmtime.Trap as trap:
            if not self._store.get_fuel():
                raise Fault(f"it did not return within {self.instruction_limit} instructions") from None
            raise Fault(f"it crashed: {trap.message.strip().splitlines()[-1].strip()}") from None
        self.fuel_used = self.instruction_limit - self._store.get_fuel()
        return int(result or 0)
