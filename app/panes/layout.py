"""Where panes go. What doesn't fit side by side is stacked, and what doesn't fit stacked is folded."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Final

from textual.geometry import Region

from app.panes.pane import Group, Layout, Slot, slots_of

FOLDED_HEIGHT: Final = 1  # the title alone


class Breakpoint(IntEnum):
    """A class of terminal widths, valued by its least number of columns."""

    MINIMAL = 0
    COMPACT = 80
    STANDARD = 120
    WIDE = 160
    ULTRA = 200

    @classmethod
    def of(cls, width: int) -> Breakpoint:
        return max(point for point in cls if point <= width)


class Rows(Group):
    """A group whose children stand one above the other."""


class Columns(Group):
    """A group whose children stand side by side."""


def divide(total: int, shares: Sequence[int], leasts: Sequence[int]) -> list[int]:
    """Sizes in proportion to `shares`, none under its least. A share of 0 gets just its least."""
    sizes = list(leasts)
    free = [index for index, share in enumerate(shares) if share]
    while free:
        room = total - sum(size for index, size in enumerate(sizes) if index not in free)
        weight = sum(shares[index] for index in free)
        short = [index for index in free if room * shares[index] < leasts[index] * weight]
        if not short:
            for index in free:
                sizes[index] = room * shares[index] // weight
                room, weight = room - sizes[index], weight - shares[index]
            break
        free = [index for index in free if index not in short]
    return sizes


@dataclass(frozen=True)
class Arranger:
    focus: str = ""  # never folded for want of room
    folded: Collection[str] = ()  # by the user
    one_column: bool = False

    def arrange(self, layout: Layout, region: Region) -> dict[str, Region]:
        """A region for each title. A folded pane is one row high; one that is out of sight has none."""
        if isinstance(layout, Slot):
            height = min(region.height, FOLDED_HEIGHT) if layout.title in self.folded else region.height
            return {layout.title: region._replace(height=height)}
        x, y, width, height = region
        placed: dict[str, Region] = {}
        if self._is_abreast(layout, width):
            for child, size in zip(layout.children, self._widths(layout, width), strict=True):
                placed |= self.arrange(child, Region(x, y, size, height))
                x += size
        else:
            stack = list(self._stack(layout, width))
            for child, size in zip(stack, self._heights(stack, width, height), strict=True):
                placed |= self.arrange(child, Region(x, y, width, size))
                y += size
        return placed

    def _least_width(self, layout: Layout) -> int:
        if isinstance(layout, Slot):
            return layout.least[0]
        widths = [self._least_width(child) for child in layout.children]
        return sum(widths) if isinstance(layout, Columns) else max(widths)

    def _is_abreast(self, group: Group, width: int) -> bool:
        return isinstance(group, Columns) and not self.one_column and self._least_width(group) <= width

    def _widths(self, group: Group, width: int) -> list[int]:
        children = group.children
        return divide(width, [child.share for child in children], [*map(self._least_width, children)])

    def _stack(self, group: Group, width: int) -> Iterator[Layout]:
        for child in group.children:
            # A column that had to be stacked joins our own stack, so that each of its panes folds alone.
            joins = isinstance(child, Columns) or isinstance(group, Columns)
            if isinstance(child, Group) and joins and not self._is_abreast(child, width):
                yield from self._stack(child, width)
            else:
                yield child

    def _least_height(self, layout: Layout, width: int, folding: bool = False) -> int:
        if isinstance(layout, Slot):
            folded = folding or layout.title in self.folded
            return FOLDED_HEIGHT if folded else layout.rows or layout.least[1]
        if not self._is_abreast(layout, width):
            return sum(self._least_height(child, width, folding) for child in layout.children)
        pairs = zip(layout.children, self._widths(layout, width), strict=True)
        tallest = max(self._least_height(child, size, folding) for child, size in pairs)
        return tallest if folding or self._is_folded(layout) else layout.rows or tallest

    def _is_folded(self, layout: Layout) -> bool:
        return all(slot.title in self.folded for slot in slots_of(layout))

    def _heights(self, stack: Sequence[Layout], width: int, height: int) -> list[int]:
        holds_focus = [any(slot.title == self.focus for slot in slots_of(child)) for child in stack]
        first = holds_focus.index(True) if any(holds_focus) else 0
        by_nearness = sorted(range(len(stack)), key=lambda index: (abs(index - first), -index))
        needs = [self._least_height(child, width) for child in stack]
        sizes = [self._least_height(child, width, folding=True) for child in stack]
        if height <= sum(sizes):
            return self._titles_only(sizes, by_nearness, height, needs[first] if any(holds_focus) else 0)
        opened = []
        for index in by_nearness:
            spare = height - sum(sizes) + sizes[index]
            if (needs[index] <= spare or index == first) and not self._is_folded(stack[index]):
                sizes[index] = min(needs[index], spare)
                opened.append(index)
        growing = [index for index in opened if stack[index].rows is None] or opened[:1]
        return divide(height, [child.share * (index in growing) for index, child in enumerate(stack)], sizes)

    @staticmethod
    def _titles_only(
        titles: Sequence[int], by_nearness: Sequence[int], height: int, focused: int
    ) -> list[int]:
        sizes = [0] * len(titles)
        for index in by_nearness:
            wanted = max(titles[index], focused if index == by_nearness[0] else 0)
            sizes[index] = min(wanted, height - sum(sizes))
        return sizes


def neighbour(regions: dict[str, Region], title: str, dx: int, dy: int) -> str:
    """The pane that an arrow key leads to. Up and Down fall back on reading order, so all can be reached."""
    here = regions[title]

    def distance(there: Region) -> tuple[int, int] | None:
        if dx:
            gap = there.x - here.right if dx > 0 else here.x - there.right
            overlap = min(here.bottom, there.bottom) - max(here.y, there.y)
        else:
            gap = there.y - here.bottom if dy > 0 else here.y - there.bottom
            overlap = min(here.right, there.right) - max(here.x, there.x)
        return (gap, -overlap) if gap >= 0 and overlap > 0 else None

    ahead = {
        name: found
        for name, there in regions.items()
        if name != title and (found := distance(there)) is not None
    }
    if ahead:
        return min(ahead, key=ahead.__getitem__)
    order = list(regions)
    return order[min(max(order.index(title) + (dy or dx), 0), len(order) - 1)]
