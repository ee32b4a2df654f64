"""A report's words and tables, for a terminal."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from weighin.analysis.document import Block, Bullets, Folded, Grid, Report, Text

WIDTH = 100


def as_text(report: Report) -> str:
    return "\n\n".join(
        text
        for title, blocks in report.sections
        if blocks
        for text in (f"{title}\n{'-' * len(title)}", *_paragraphs(blocks))
    )


def _paragraphs(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Text):
            yield fill(block.text, WIDTH, break_on_hyphens=False)
        elif isinstance(block, Bullets):
            yield "\n".join(
                fill(f"- {item}", WIDTH, subsequent_indent="  ", break_on_hyphens=False)
                for item in block.items
            )
        elif isinstance(block, Grid):
            yield _table(block)
            yield fill(block.caption, WIDTH, break_on_hyphens=False)
        elif isinstance(block, Folded):
            yield from _paragraphs(block.blocks)


def _table(grid: Grid) -> str:
    rows = [
        list(grid.header),
        *(
            [cell.text + f" ({cell.note})" * bool(cell.note) for cell in row]
            for row in grid.cells()
        ),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for first, *rest in rows
    )
