"""Boolean circuits: the gate graph, its file formats, field algebra and the linear-layer optimiser.

`graph` is at the bottom. The formats, builders, searches and derivations work on its `GateGraph`, and
`facade` joins them into the `Circuit` that users and the rest of aesgen hold.
"""

from aesgen.circuit.facade import Circuit
from aesgen.circuit.gates import GATE_KINDS, Gate
from aesgen.circuit.loading import bundled_circuits

__all__ = ["GATE_KINDS", "Circuit", "Gate", "bundled_circuits"]
