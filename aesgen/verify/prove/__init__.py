"""The prover: from what an execution lets a probe see to a verdict. docs/security.md has the argument."""

from aesgen.verify.prove.folder import prove

__all__ = ["prove"]
