"""The release's number, where the package and the build can both read it."""

__version__ = "0.2.0"
