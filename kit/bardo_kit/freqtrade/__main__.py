import sys

from bardo_kit.freqtrade.command import main

sys.exit(main())
