"""The bridge to R: one mapping of objects, carried by files or by a live R session."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
