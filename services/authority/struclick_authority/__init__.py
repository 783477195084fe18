"""Computes the relevance of a topic's wrappers, and selects those whose items are published."""

import sys
from importlib import import_module

# scipy otherwise imports every numpy subpackage, and pytest if it is installed. That takes 10 times as long.
_import_mode = sys.get_lazy_imports()
sys.set_lazy_imports("all")
try:
    import_module("scipy.sparse")
finally:
    sys.set_lazy_imports(_import_mode)
