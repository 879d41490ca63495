from tests.support.gateway import rig, settings

__all__ = ["rig", "settings"]
