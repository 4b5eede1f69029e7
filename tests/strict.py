"""A mark for tests that no warning may reach."""

import pytest

#: An earlier test's garbage can be collected at any time, so a finaliser's complaint is shown but fails nothing.
no_warnings = pytest.mark.filterwarnings("error", "default::pytest.PytestUnraisableExceptionWarning")
