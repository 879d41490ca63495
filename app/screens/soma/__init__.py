"""SOMA: holdings and costs."""

from app.panes.specs import ScreenPackage
from app.screens.soma import budget, custody, portfolio, sanctum, trades
from app.screens.soma.agent import position as agent_position
from app.screens.soma.permit import permit_modal
from app.screens.soma.position import position_modal
from app.screens.soma.protocol import protocol_modal
from app.screens.soma.trade import trade_modal

PACKAGE = ScreenPackage(
    screens=[portfolio.SCREEN, trades.SCREEN, custody.SCREEN, budget.SCREEN, sanctum.SCREEN],
    commands=sanctum.COMMANDS,
    links={
        "trade": trade_modal,
        "permit": permit_modal,
        "position": position_modal,
        "candles": agent_position.position_modal,
        "protocol": protocol_modal,
    },
)
