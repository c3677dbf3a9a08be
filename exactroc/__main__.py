"""`python -m exactroc`, for where the command is not on the PATH."""

import sys

from exactroc.cli import main

if __name__ == "__main__":
    sys.exit(main())
