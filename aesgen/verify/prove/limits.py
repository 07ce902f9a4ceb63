"""What a verdict does not say, whoever wrote the code."""

from aesgen.target import FIRST_RESOURCES, Target
from aesgen.verify.claim import Model

ABOUT_A_MODEL = "The proof is about a model; nothing was measured on silicon."


def limits_of(target: Target, model: Model) -> list[str]:
    limits = []
    if model.probe_bits and model.probe_bits < target.word_bits:
        limits.append(f"A probe on a whole word is not covered; --probe-bits {target.word_bits} tries that.")
    if model.resources and set(model.resources) <= set(FIRST_RESOURCES):
        limits.append(
            "These resources are too few for a real core. Generate the assembly again, for a bundled target "
            "or one that names the resources of docs/cores.md."
        )
    if target.leakage.caveat:
        limits.append(target.leakage.caveat)
    return limits
