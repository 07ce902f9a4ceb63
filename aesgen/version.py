"""The generator's version, which every manifest records."""

__version__ = "0.2.0"
