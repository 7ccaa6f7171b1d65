import sys

from .cli import main

if __name__ == "__main__":  # the audit's other processes may import this
    sys.exit(main())
