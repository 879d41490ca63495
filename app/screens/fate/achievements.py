"""FATE Achievements: a case of medals, a shelf for each category."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.text import fit
from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene, Slot, Unavailable
from app.panes.picture_list import PictureList
from app.panes.sheets import Block, SheetPicture, sheet
from app.panes.specs import ScreenSpec, Window
from app.screens.fate import achievement_medals
from app.screens.fate.achievement_medals import SIGILS, is_unlocked
from app.widgets.bars import stacked_bar
from app.widgets.numbers import big_number, big_width
from golem.extension.fate import Achievement, Achievements

NAMES_WIDTH: Final = 14
STATES: Final = ("unlocked", "in_progress", "locked", "hidden")


class MedalSize(NamedTuple):
    width: int
    height: int
    radius: float


SIZES: Final = (
    MedalSize(9, 5, 7.6),
    MedalSize(7, 3, 4.6),
    MedalSize(6, 3, 4.2),
    MedalSize(5, 3, 3.4),
    MedalSize(4, 2, 0),
    MedalSize(3, 1, 0),
    MedalSize(2, 1, 0),
)


class Category(NamedTuple):
    id: str
    unlocked: int
    begun: int
    total: int


def _rank(feat: Achievement) -> tuple[int, str]:
    return [*SIGILS, feat.category].index(feat.category), feat.category


def _shelves(items: Sequence[Achievement], across: int, by_category: bool) -> list[list[int]]:
    runs = groupby(range(len(items)), key=lambda index: by_category and items[index].category)
    groups = [list(run) for _, run in runs]
    return [group[start : start + across] for group in groups for start in range(0, len(group), across)]


class AchievementGrid(PictureList[Achievement]):
    noun = "achievement"
    empty = "None is unlocked yet."
    shows_selection = True

    def __init__(self) -> None:
        super().__init__()
        self._shelves: list[list[int]] = []

    def items(self, scene: Scene) -> Sequence[Achievement]:
        return sorted(achievement_medals.achievements_of(scene), key=_rank)

    def name_of(self, item: Achievement) -> str:
        return achievement_medals.title_of(item)

    def opens(self, item: Achievement, scene: Scene) -> Modal:
        return achievement_medals.achievement_modal(item.id)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Achievement], object]]:
        def only(state: str) -> Callable[[Achievement], bool]:
            return lambda feat: feat.state == state

        return {words.word(state): only(state) for state in STATES}

    def sorts(self) -> Mapping[str, Callable[[Achievement], Any]]:
        return {
            "nearest": lambda feat: (is_unlocked(feat), -(achievement_medals.share_of(feat) or 0)),
            "latest": lambda feat: -(feat.unlocked_at or 0),
        }

    def neighbour(self, index: int, dx: int, dy: int) -> int:
        row = next((n for n, shelf in enumerate(self._shelves) if index in shelf), None)
        if dx or row is None:
            return index + dx + dy
        shelf = self._shelves[min(max(row + dy, 0), len(self._shelves) - 1)]
        return shelf[min(self._shelves[row].index(index), len(shelf) - 1)]

    def draw_all(self, canvas: Canvas, items: Sequence[Achievement], chosen: int, scene: Scene) -> None:
        left, case = 0 if self.sort else NAMES_WIDTH, canvas.part(height=canvas.height - 1)
        for size in SIZES:
            shelves = self._shelves = _shelves(
                items, max((case.width - left) // size.width, 1), not self.sort
            )
            unbroken = self.sort or len(shelves) == len({feat.category for feat in items})
            if len(shelves) * size.height <= case.height and (unbroken or size.radius):
                break
        fitting = max(case.height // size.height, 1)
        row = next(n for n, shelf in enumerate(shelves) if chosen in shelf)
        shown = shelves[max(min(row - fitting // 2, len(shelves) - fitting), 0) :][:fitting]
        width = min((case.width - left) // max(map(len, shelves)), size.width + 3) or 1
        top, middle = (case.height - len(shown) * size.height) // 2, (size.height - 1) // 2
        medals, named = [], ""
        for n, shelf in enumerate(shown):
            y, category = top + n * size.height, items[shelf[0]].category
            if left and category != named:
                case.part(width=left).line(y + middle, label((named := category).upper()))
            for column, index in enumerate(shelf):
                place = case.part(left + column * width, y, width, size.height)
                medals.append((items[index], left + column * width + (width - 1) // 2, y + middle))
                self.clickable(place, items[index], scene)
                if index == chosen:
                    marked = place.part(height=None if middle else 1)
        achievement_medals.draw_medals(case, medals, size.radius)
        marked.tint(inks.ROSE_DEEP if scene.locked else inks.PHOSPHOR)
        feat = items[chosen]
        about = Span(f"  {words.word(feat.state)}  {feat.description}", inks.LABEL)
        canvas.line(case.height, Span(achievement_medals.title_of(feat), inks.BRIGHT, BOLD), about)


class Categories(ListPane[Category]):
    noun = "category"
    empty = "None is unlocked yet."
    header_height = 4

    def items(self, scene: Scene) -> Sequence[Category]:
        found = []
        for name, run in groupby(
            sorted(achievement_medals.achievements_of(scene), key=_rank), key=lambda feat: feat.category
        ):
            group = list(run)
            begun = sum(feat.state == "in_progress" for feat in group)
            found.append(Category(name, sum(map(is_unlocked, group)), begun, len(group)))
        return found

    @staticmethod
    def _lists_the_rest(scene: Scene) -> bool:
        """Whether the Golem lists locked achievements too. If not, 12 of 12 would be a lie."""
        page = scene.read(Achievements()).value
        return page is not None and not all(map(is_unlocked, page.items))

    def draw_header(self, canvas: Canvas, scene: Scene) -> None:
        categories = self.items(scene)
        text = str(sum(category.unlocked for category in categories))
        big_number(canvas.part(height=3), text, align="left")
        whole = f"of {sum(category.total for category in categories)}" if self._lists_the_rest(scene) else ""
        canvas.text(big_width(text) + 1, 1, whole or "unlocked", inks.BRIGHT)
        canvas.text(big_width(text) + 1, 2, "unlocked" if whole else "rest unreported", inks.LABEL)

    def draw_item(self, canvas: Canvas, item: Category, scene: Scene) -> None:
        whole = self._lists_the_rest(scene)
        canvas.line(
            0, Span(f"{SIGILS.get(item.id, '✦')} ", inks.ROSE), Span(fit(words.word(item.id).title(), 12))
        )
        rest = item.total - item.unlocked - item.begun
        parts = (
            (item.unlocked, inks.ROSE_BRIGHT),
            (item.begun, inks.fade(inks.BONE_DIM, 0.3)),
            (rest, inks.GHOST),
        )
        if whole:
            stacked_bar(canvas.part(15, 0, canvas.width - 21), parts, "━")
        canvas.line(
            0,
            Span(str(item.unlocked), inks.BRIGHT),
            Span(f"/{item.total}" * whole, inks.LABEL),
            align="right",
        )

    def item_keys(self, item: Category, scene: Scene) -> Sequence[KeyBinding]:
        def show(later: Scene) -> None:
            grid = later.pane("Grid", AchievementGrid)
            grid.filter = grid.sort = ""
            grid.select(next((feat.id for feat in grid.items(later) if feat.category == item.id), None))
            later.actions.go("fate.achievements", "Grid")

        return [KeyBinding("enter", "go to its shelf", show)]


def _draw_wearer(canvas: Canvas, scene: Scene) -> None:
    if canvas.height > 6:
        scene.sprite(canvas)


def _selected(scene: Scene) -> Iterable[Block]:
    grid = scene.pane("Grid", AchievementGrid)
    if (feat := grid.selected(scene)) is None:
        raise Unavailable("No achievement is selected.")
    yield from achievement_medals.described(feat, scene)
    yield SheetPicture(0, _draw_wearer, grows=True)


_GRID = Slot(
    "Grid", AchievementGrid, share=70, least=(40, 13), help="A ring closes as its achievement is earned."
)
_CATEGORIES = Slot("Categories", Categories, least=(28, 16), help="Unlocked, begun and still to come.")
_SELECTED = Slot("Selected", sheet(_selected), least=(28, 10), minor=True)

ACHIEVEMENTS = ScreenSpec(
    Window.FATE,
    8,
    "Achievements",
    Columns(_GRID, Rows(_CATEGORIES, _SELECTED, share=30)),
    layouts={Breakpoint.COMPACT: Columns(_GRID, Rows(_CATEGORIES, share=30))},
    help="What this Golem has earned, what it is close to, and what each adds to its Spectre.",
    has_data=lambda scene: scene.extended or scene.state.achievements or scene.state.tick,
    hint="It lights up with the Golem's first tick.",
    news=lambda state: len(state.achievements),
)
