"""A real freqtrade in dry run, on a stand-in exchange. `python -m tests.support.freqtrade` starts one."""
