"""Sphinx settings for `make docs`."""

import tsrust

project = "tsrust"
author = copyright = "the tsrust developers"
release = tsrust.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "py:obj"
myst_heading_anchors = 3
autodoc_typehints = "none"
# Show what our own base classes add, and leave scikit-learn's to its manual.
autodoc_default_options = {
    "members": True,
    "inherited-members": ", ".join(
        [
            "BaseEstimator",
            "ClassifierMixin",
            "RegressorMixin",
            "_MetadataRequester",
            "_SetOutputMixin",
        ]
    ),
    "exclude-members": ", ".join(
        f"set_{method}_request"
        for method in ["fit", "predict", "predict_log_proba", "predict_proba", "score", "transform"]
    ),
}
napoleon_use_ivar = True
html_theme = "furo"
