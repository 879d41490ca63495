from tests.support.browser import browser
from tests.support.chain import chain
from tests.support.wallet_service import world

__all__ = ["browser", "chain", "world"]
