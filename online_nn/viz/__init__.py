"""Plots, films and reports. Names load on first use, as Matplotlib is slow to import."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
