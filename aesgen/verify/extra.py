"""The packages of the optional extras, whose absence is reported rather than crashed on."""

from importlib.util import find_spec

from aesgen.errors import CannotRun


def require(*packages: str, extra: str = "verify") -> None:
    for package in packages:
        if find_spec(package) is None:
            raise CannotRun(f'this needs the Python package {package}; run pip install ".[{extra}]"')
