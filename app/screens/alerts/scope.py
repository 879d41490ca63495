"""The field that chooses which Golems a request is for: these, those with a tag, or all."""

from collections.abc import Collection

from app import words
from app.panes.fields import ChoiceField
from app.panes.pane import Scene
from app.panes.specs import CommandError
from golem.roles import Role
from golem.view import GolemKey, Listing


def name_of(key: GolemKey, scene: Scene) -> str:
    listing = next((one for one in scene.roster if one.key == key), None)
    if listing is None:
        return ""
    return listing.name if listing.owner == scene.host.user else f"{listing.owner}/{listing.name}"


class ScopeField(ChoiceField):
    """Offers only Golems on which the viewer has the role `least`. `first` is the selected one by default."""

    def __init__(self, scene: Scene, least: Role, first: Collection[GolemKey] = ()) -> None:
        allowed = [one for one in scene.roster if one.role >= least]
        these = [one for one in allowed if one.key in (first or [scene.golem.key])]
        if not these:
            raise CommandError(
                f"That needs the {least.label} role." if scene.roster else "You have no Golem yet."
            )
        title = name_of(these[0].key, scene) if len(these) == 1 else f"{len(these):,} marked"
        self._groups: dict[str, list[Listing]] = {title: these}
        if len(allowed) > 1:
            for tag in sorted({tag for one in allowed for tag in one.tags}):
                self._groups[f"#{tag}"] = [one for one in allowed if tag in one.tags]
            self._groups[f"all {len(allowed):,}"] = allowed
        super().__init__("Golems", list(self._groups))

    @property
    def golems(self) -> tuple[GolemKey, ...]:
        return tuple(one.key for one in self._groups[self.value])

    def names(self, scene: Scene, most: int = 4) -> str:
        keys = self.golems
        more = f" and {words.count(len(keys) - most, 'other')}" if len(keys) > most else ""
        return ", ".join(name_of(key, scene) for key in keys[:most]) + more
