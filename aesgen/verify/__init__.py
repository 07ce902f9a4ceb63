"""Build, run, measure and prove an output folder. docs/architecture.md has the map."""
