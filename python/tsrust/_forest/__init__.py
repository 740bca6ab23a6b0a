"""The interval forests TSF, CIF and DrCIF: one engine with three configurations."""
