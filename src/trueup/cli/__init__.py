from trueup.cli.entry import main

__all__ = ["main"]
