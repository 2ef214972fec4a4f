"""Sphinx configuration for the manual: sphinx-build -W docs build/site"""

import fastcensreg

project = "fastcensreg"
release = fastcensreg.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
napoleon_use_ivar = True
