"""What an output claims, and in which model. A function is claimed unless its part says why not."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aesgen.backends.assembly.isa import ISAS
from aesgen.manifest import Claim
from aesgen.masking import SCHEMES
from aesgen.pipeline.design import Design
from aesgen.pipeline.extras import EXTRAS
from aesgen.pipeline.settings import Settings
from aesgen.pipeline.targets import lacking_resources
from aesgen.target import STALE_READS

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
# Any name before a parenthesis, unless that opens a pointer to a function, as in `int (*rng)(...)`.
_FUNCTION = re.compile(r"\b(?!sizeof\b)(\w+)\s*\((?!\s*\*)")

_HOLDERS = {  # of one word
    "register": "register",
    "memory": "memory word",
    "operand-latch": "ALU operand latch",
    "result-latch": "ALU result latch",
    "bus": "bus",
    "write-port": "write port",
    "flags": "flag",
}
_MEETINGS = {
    "joint-operands": "all the operands of two ALU instructions in a row",
    "store-operand": "a store's data with the ALU operands before or after it",
    "memory-operands": "what a load or store moves and overwrites, with the operands before or after it",
    "read-ports": "all the registers that the raw bits of two instructions in a row name",
    **{name: f"those reads with stale values, to a depth of {depth}" for name, depth in STALE_READS.items()},
    "held-port": "the second read before a run of loads, with the reads after it",
    "bus-port": "the second read of a load or store, with a later one",
    "branch-shadow": "the registers that the word after a taken branch names, with the reads around it",
    "jump-shadow": "the same for the three words after any jump, and the first two of a loop that ends",
    "load-shifter": "the last loaded word with the reads of two instructions",
}
_EVIDENCE = {
    "riscv": "The rules come from the RTL of Ibex, PicoRV32 and VexRiscv. In aesgen's own runs, of RV32I "
    "code at order 1, no first-order leak was found on the RTL signals of these cores. That is not a test of "
    "this folder. VexRiscv needs the target vexriscv: code for any other leaks there. It is not about gates: "
    "a synthesised PicoRV32 still leaks in its register file's multiplexers, and VexRiscv on a cache miss.",
    "thumb": "The rules come from published simulators, as no RTL of these cores is at hand.",
}
_INTERRUPTS_LEAK = (
    "An interrupt saves registers, and so shares, one after another, which the claim does not cover."
)
_DEFERRED = (
    "So the kernels mask interrupts, and give the caller's mask back only where no register, latch or bus "
    "holds a share: at intervals, around the random source, and on return. You may leave interrupts on. A "
    "handler must not read or move the stack of the call, or the context."
)
_DEFERRED_ON = {
    "thumb": "Call from privileged code only: elsewhere the core ignores writes to PRIMASK, and nothing is "
    "protected. An NMI, a fault or a Secure interrupt of Non-secure code is not held back.",
    "riscv": "Call from privileged code only, in machine mode: elsewhere the access to mstatus traps. An NMI "
    "or an exception is not held back.",
}
_GENERATE_AGAIN = "Assembly from aesgen 0.1.0 lacks these rules, and leaks: generate it again."
_INDEXES_BY_SECRETS = (
    "This layout indexes memory by secrets. No branch depends on one, but the code is constant-time only "
    "while its tables lie in uncached RAM with no wait states: a cache or a prefetch buffer can leak the key."
)


class Paragraph(NamedTuple):
    text: str
    items: Sequence[str] = ()  # the header indents them below the text


def claim_of(design: Design, interface: str) -> Claim:
    """`interface` is the C text that the header holds."""
    settings, declared = design.settings, _declared_functions(interface)
    reasons = [part.left_out for part in design.components] + [
        EXTRAS[name].left_out for name in settings.extras
    ]
    left_out = {f"{settings.prefix}_{name}": why for each in reasons for name, why in each.items()}
    for name in left_out:
        if name not in declared:
            raise ValueError(f"{name} is left out of the claim, but the header does not declare it")
    functions = tuple(name for name in declared if name not in left_out)
    return Claim(
        order=settings.order,
        leakage=settings.leakage,
        gadget=settings.gadget,
        resources=settings.resources,
        functions=functions,
        statement=" ".join(
            " ".join([text, *items]) for text, items in paragraphs(design, functions, left_out)
        ),
        probe_bits=1 if SCHEMES[settings.gadget].single_bits else None,
        left_out=left_out,
    )


def _declared_functions(interface: str) -> list[str]:
    code = _DIRECTIVE.sub("", _COMMENT.sub(" ", interface))
    return list(dict.fromkeys(_FUNCTION.findall(code)))


def paragraphs(design: Design, functions: Sequence[str], left_out: Mapping[str, str]) -> list[Paragraph]:
    """The statement of the claim."""
    timing = _INDEXES_BY_SECRETS if design.indexes_by_secrets else "No branch or address depends on a secret."
    result = [Paragraph(" ".join([timing, *_probing(design)])), *_claimed(design, functions)]
    if left_out:
        result.append(
            Paragraph("These functions are left out:", [f"{name} {why}." for name, why in left_out.items()])
        )
    if interrupts := _interrupts(design.settings):
        result.append(Paragraph(interrupts))
    return [*result, Paragraph(" ".join([*_shares_in_memory(design.settings, functions), *_limits(design)]))]


def _probing(design: Design) -> list[str]:
    settings = design.settings
    if not settings.order:
        return ["Order 0 is not masked: it has no protection against power analysis."]
    scheme, resources = SCHEMES[settings.gadget], settings.resources
    probe = "any one word that is computed, loaded or stored"
    if scheme.single_bits:
        probe = f"one bit of {probe}"
    if holders := [_HOLDERS[resource] for resource in resources if resource in _HOLDERS]:
        probe += f", or the old and new content of one {_listed(holders, 'or')}"
    probes = "one probe learns" if settings.order == 1 else f"{settings.order} probes learn"
    sentences = [
        f"Given uniform and independent shares, {probes} nothing about the secrets in the claimed functions.",
        f"A probe sees {probe}.",
    ]
    if meetings := [_MEETINGS[resource] for resource in resources if resource not in _HOLDERS]:
        sentences.append(f"Or it sees {'; or '.join(meetings)}.")
    if caveat := scheme.caveat(design.program):
        sentences.append(caveat)
    if not resources:
        sentences.append("Transitions between words are not covered, and real processors do leak them.")
    elif warning := shortfall(settings):
        sentences.append(warning)
    else:
        sentences += [_EVIDENCE[ISAS[settings.target.backend].family], _GENERATE_AGAIN]
    if resources and settings.target.leakage.caveat:
        sentences.append(settings.target.leakage.caveat)
    return sentences


def shortfall(settings: Settings) -> str:
    """What is wrong with the resources of a user's target file, if anything."""
    if not settings.resources or not (lacking := lacking_resources(settings.target)):
        return ""
    return (
        f"The leakage resources of {settings.target.name} are too few for a real core: add "
        f"{_listed(lacking, 'and')} to its target file."
    )


def _interrupts(settings: Settings) -> str:
    """What the caller must do."""
    if not settings.order:
        return (
            "Order 0 has no shares, so interrupts are left alone." if settings.interrupts == "defer" else ""
        )
    if not settings.defers_interrupts:
        way_out = ", or generate with --interrupts defer" if settings.target.is_assembly else ""
        return f"{_INTERRUPTS_LEAK} Keep interrupts off during every call{way_out}."
    return f"{_INTERRUPTS_LEAK} {_DEFERRED} {_DEFERRED_ON[ISAS[settings.target.backend].family]}"


def _shares_in_memory(settings: Settings, functions: Sequence[str]) -> list[str]:
    """A caller's buffer can put two shares into one memory word."""
    if not {"memory", "memory-operands"} & {*settings.resources}:
        return []
    size, sentences = settings.target.word_bits // 8, []
    if (refresh := f"{settings.prefix}_refresh_shares") in functions:
        sentences.append(
            f"{refresh} is covered for shares of at least {size} bytes each, at any alignment. It works on "
            "shorter ones, but two shares of a byte may then lie in one memory word, which leaks."
        )
    if settings.order > 1 and any(name.endswith("_shared") for name in functions):
        sentences.append(
            f"The buffer that a _shared function overwrites must be aligned to {size} bytes. It works at any "
            "alignment, but one memory word then holds parts of two shares, which the claim does not cover."
        )
    return sentences


def _claimed(design: Design, functions: Sequence[str]) -> list[Paragraph]:
    named = {f"{design.settings.prefix}_{name}" for part in design.components for name in part.on_shares}
    giving = [f"{design.settings.prefix}_{name}" for part in design.components for name in part.gives_shares]
    shared = [name for name in functions if name.endswith("_shared") or name in named]
    on_shares = [name for name in shared if name not in giving]
    others = [name for name in functions if name not in shared]
    if design.settings.order:
        groups = {
            "These claimed functions take shares, and protect both key and data:": on_shares,
            "These claimed functions protect the stored key, and the key that they leave in shares. They "
            "take their input, and any verdict on it, as public:": [
                name for name in shared if name in giving
            ],
            "These claimed functions protect the stored key. They take their own inputs, and whatever they "
            "give out, as public:": others,
        }
    else:
        groups = {"The claim is about these functions:": list(functions)}
    return [Paragraph(heading, [f"{_listed(names, 'and')}."]) for heading, names in groups.items() if names]


def _limits(design: Design) -> list[str]:
    sentences = ["The random source is outside the claim."]
    if not design.target.is_assembly:
        sentences.append("The claim is about the program as written; a compiler's output is outside it.")
    if design.indexes_by_secrets:
        sentences.append("`aesgen prove` reports the secret addresses as a leak.")
    else:
        sentences.append("`aesgen prove` checks the claim in this model.")
    return [*sentences, "Nothing was measured on hardware."]


def _listed(names: Sequence[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, (", ".join(names[:-1]), names[-1])))
