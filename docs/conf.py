"""Sphinx's settings: sphinx-build docs build/html"""

from fdabridge import __version__ as release  # noqa: F401

project = "fdabridge"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "py:obj"
myst_heading_anchors = 3
# Types such as "array of shape (n, k)" are prose, not references.
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
autodoc_typehints = "none"
autodoc_member_order = "bysource"
