"""The names that a user gives to a function and its parameters, and what becomes of them in C."""

import re
from collections.abc import Sequence

from aesgen.misuse import Misuse

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")

# What a library may have behind its prefix, as a function, a type or a macro.
_OURS = re.compile(
    r"h|order|shares?|unshare|word|word_bits|stack_bytes|outputs|lanes|must_check|rng|source|wipe"
    r"|selftest|source_test|refresh_shares|(err|kernel|sizeof)_\w*|drbg(_\w*)?",
    re.IGNORECASE,
)
_C_KEYWORDS = re.compile(
    r"auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if|inline|int"
    r"|long|register|restrict|return|short|signed|sizeof|static|struct|switch|typedef|union|unsigned|void"
    r"|volatile|while"
)
# Identifiers in C99 that a prototype must still avoid: keywords of C23 and C++, the other parameters, types,
# and what is or looks like a macro of a compiler or of the standard headers.
_UNFIT = re.compile(
    r"alignas|alignof|and|and_eq|asm|bitand|bitor|bool|catch|class|co_await|co_return|co_yield|compl|concept"
    r"|const_cast|consteval|constexpr|constinit|decltype|delete|dynamic_cast|explicit|export|false|friend"
    r"|mutable|namespace|new|noexcept|not|not_eq|nullptr|operator|or|or_eq|private|protected|public"
    r"|reinterpret_cast|requires|static_assert|static_cast|template|this|thread_local|throw|true|try|typeid"
    r"|typename|typeof|typeof_unqual|using|virtual|xor|xor_eq"
    r"|out|rng|rng_state|\w*_t|_\w*|[A-Z]\w*"
    r"|complex|errno|i386|imaginary|linux|mips|noreturn|sparc|stderr|stdin|stdout|sun|unix"
)


def check_function_name(name: object) -> None:
    if not isinstance(name, str) or not _IDENTIFIER.fullmatch(name):
        raise Misuse(
            f"the function's name {name!r} is no C identifier of up to 64 characters: rename it, "
            "or give trace another as name="
        )
    if _OURS.fullmatch(name):
        raise Misuse(
            f"the generated library needs the name {name!r} itself: rename the function, "
            "or give trace another as name="
        )


def check_parameter_name(name: str) -> None:
    if not _IDENTIFIER.fullmatch(name) or _C_KEYWORDS.fullmatch(name):
        raise Misuse(f"the parameter {name!r} is no C identifier of up to 64 characters: rename it")


def in_prototype(names: Sequence[str], prefix: str) -> list[str]:
    """Each as it is, unless it could mean something else there."""
    spelt: list[str] = []
    for name in names:
        if _UNFIT.fullmatch(name) or name.startswith(f"{prefix}_"):
            name = f"in_{name.strip('_')}_words"
            while name in (*names, *spelt):
                name += "2"
        spelt.append(name)
    return spelt
