"""Tools for people who work on Bardo."""

import warnings

warnings.filterwarnings("ignore", message="DSA is deprecated")
