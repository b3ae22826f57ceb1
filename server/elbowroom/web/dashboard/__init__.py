"""The dashboard: its routes, and in `static/` its pages.

The pages are plain modules with no build step, and load nothing from the network.
`scripts/vendor.py` refreshes the libraries in `static/vendor/`.
"""
