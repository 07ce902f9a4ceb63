"""The name under which release 0.1.0 documented `load`."""

from aesgen.verify.emulate import load

__all__ = ["load"]
