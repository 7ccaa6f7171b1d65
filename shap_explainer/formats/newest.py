"""The format that this release writes. Code outside the audit takes its rules from here."""

from .v3 import *  # noqa: F403
