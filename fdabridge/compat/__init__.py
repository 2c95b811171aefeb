"""R's function names, arguments, defaults and result fields, for porting a script line by line.

Dots in names become underscores, and ``lambda`` is ``lambda_``. Arrays have R's orientation, and
indices count from 1. Objects are fdabridge's own, so an ``fd`` is `FunctionalData`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
