"""`python -m aesgen.circuit.derive` writes the derived circuits into circuits/ again."""

from aesgen.circuit.derive.catalogue import as_bundled, derived_circuits
from aesgen.circuit.formats import native
from aesgen.circuit.loading import SUFFIX
from aesgen.circuit.saving import save
from aesgen.data import data_folder

if __name__ == "__main__":
    for name, derived in derived_circuits().items():
        circuit = as_bundled(derived)
        save(data_folder("circuits") / (name + SUFFIX), native.write(circuit), force=True)
        print(f"{name}: {derived.size} -> {circuit.size} gates, {circuit.products} products")
