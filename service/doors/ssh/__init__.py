"""The SSH door: who gets in, and what each of their channels runs."""

import warnings

# asyncssh names DSA as it is imported. We take no DSA keys, and the warning would open every start.
warnings.filterwarnings("ignore", message="DSA is deprecated")
