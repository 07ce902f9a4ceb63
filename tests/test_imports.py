"""No module imports itself by way of others. Late imports and those for type checking count too."""

import grimp
import networkx as nx

PACKAGE = "aesgen"


def test_there_is_no_import_cycle():
    imports = grimp.build_graph("aesgen", cache_dir=None)
    modules = {PACKAGE, *imports.find_descendants(PACKAGE)}
    graph = nx.DiGraph(
        {module: imports.find_modules_directly_imported_by(module) for module in imports.modules}
    )
    cycles = [group for group in nx.strongly_connected_components(graph) if len(group) > 1]
    # Any cycle counts that passes through the package, even if the rest of it lies outside.
    assert [sorted(group) for group in cycles if group & modules] == []
