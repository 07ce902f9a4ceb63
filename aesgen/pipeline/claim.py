"""What an output claims, and in which model."""

from aesgen.manifest import Claim
from aesgen.masking import SCHEMES
from aesgen.pipeline.design import Design

_RESOURCE_NAMES = {
    "memory": "memory word",
    "operand-latch": "ALU operand latch",
    "result-latch": "ALU result latch",
}
_INDEXES_BY_SECRETS = (
    "This layout indexes memory by secrets. No branch depends on one, but the code is constant-time only "
    "while its tables lie in uncached RAM with no wait states: a cache or a prefetch buffer can leak the key."
)


def claim_of(design: Design) -> Claim:
    options, target = design.settings, design.target
    scheme = SCHEMES[options.gadget]
    functions = tuple(f"{options.prefix}_{name}" for part in design.components for name in part.claimed)
    resources = options.resources
    has_tables = design.indexes_by_secrets
    sentences = [_INDEXES_BY_SECRETS if has_tables else "No branch or address depends on a secret."]
    if options.order:
        probe = f"{'one bit of ' * scheme.single_bits}any one word that is computed, loaded or stored"
        if resources:
            names = _listed([_RESOURCE_NAMES.get(resource, resource) for resource in resources], "or")
            probe += f", or the old and new content of one {names}"
        probes = "one probe learns" if options.order == 1 else f"{options.order} probes learn"
        sentences.append(
            f"Given uniform and independent shares, {probes} nothing about the secrets in "
            f"{_listed(list(functions), 'and')}. A probe sees {probe}."
        )
        sentences += [scheme.caveat] * bool(scheme.caveat)
        if not resources:
            sentences.append("Transitions between words are not covered, and real processors do leak them.")
        sentences += [target.leakage.caveat] * bool(target.leakage.caveat and resources)
    else:
        sentences.append("Order 0 is not masked: it has no protection against power analysis.")
    if not target.is_assembly:
        sentences.append("The claim is about the program as written; a compiler's output is outside it.")
    verdict = "reports the secret addresses as a leak" if has_tables else "checks the claim in this model"
    sentences.append(f"`aesgen prove` {verdict}. Nothing was measured on hardware.")
    statement, probe_bits = " ".join(sentences), 1 if scheme.single_bits else None
    return Claim(options.order, options.leakage, options.gadget, resources, functions, statement, probe_bits)


def _listed(names: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, (", ".join(names[:-1]), names[-1])))
