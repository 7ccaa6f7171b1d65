"""The format that this release writes. Code outside the audit takes its rules from here."""

from .v2 import *  # noqa: F403
