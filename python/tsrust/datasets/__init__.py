"""Series from files, tables, the UCR archive and generators."""

from tsrust.datasets._generate import make_cbf, make_gestures

__all__ = ["make_cbf", "make_gestures"]
