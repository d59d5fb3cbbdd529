"""Tables and pictures for Jupyter. Every value is escaped here."""

from collections.abc import Iterable, Sequence

_COLOURS = ("#4c78a8", "#e08214", "#54a24b", "#b279a2", "#d6544f", "#3d9c9c", "#9d755d", "#7f7f7f")


def _escape(value: object) -> str:
    import html  # whose table of entities would slow the package's import

    return html.escape(str(value))


def format_bytes(nbytes: float) -> str:
    """Write a number of bytes in a unit that suits it, such as "1.5 MiB"."""
    power = max(0, min(4, (int(nbytes).bit_length() - 1) // 10))
    return f"{nbytes / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def html_table(caption: str, rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        inner = "".join(f'<{tag} style="text-align:left">{_escape(c)}</{tag}>' for c in cells)
        return f"<tr>{inner}</tr>"

    head = f"<thead>{line('th', header)}</thead>" if header else ""
    body = "".join(line("td", row) for row in rows)
    title = f'<caption style="text-align:left;caption-side:top"><b>{_escape(caption)}</b></caption>'
    return f"<table>{title}{head}<tbody>{body}</tbody></table>"


def html_shards(labels: Sequence[str], lengths: Sequence[int], stacked: bool) -> str:
    """Draw a band for each shard. Its thickness shows its length, and its colour its label."""
    width, height = 200, 120
    span, total = (height if stacked else width), sum(lengths)
    distinct = list(dict.fromkeys(labels))
    bands, at = [], 0.0
    for label, length in zip(labels, lengths, strict=True):
        thick = span * length / total if total else span / len(lengths)
        x, y, w, h = (0.0, at, width, thick) if stacked else (at, 0.0, thick, height)
        colour = _COLOURS[distinct.index(label) % len(_COLOURS)]
        bands.append(
            f'<rect x="{x:.1f}" y="{y:.1f}" width="{w:.1f}" height="{h:.1f}" fill="{colour}" '
            f'stroke="white"><title>{_escape(label)}: {length}</title></rect>'
        )
        if w >= 44 and h >= 13:
            bands.append(
                f'<text x="{x + w / 2:.1f}" y="{y + h / 2 + 4:.1f}" fill="white" font-size="11" '
                f'text-anchor="middle">{_escape(label)}</text>'
            )
        at += thick
    return f'<svg width="{width}" height="{height}" role="img">{"".join(bands)}</svg>'


def side_by_side(*blocks: str) -> str:
    return f'<div style="display:flex;gap:2em;align-items:center">{"".join(blocks)}</div>'


def preformatted(text: str) -> str:
    return f'<pre style="font-family: monospace">{_escape(text)}</pre>'
