"""Markdown tables, printed a row at a time."""


def print_row(*cells):
    texts = [f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)


def print_header(*titles):
    print_row(*titles)
    print_row(*["---"] * len(titles))


def spell_seconds(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"
