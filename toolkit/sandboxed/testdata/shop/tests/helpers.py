import pytest  # noqa: F401 - the sandbox lacks it, so this file must not be imported
