"""Word-level programs: what a cipher is written in, what masking rewrites, and what back ends read."""

from aesgen.ir.stage import Stage

__all__ = ["Stage"]
