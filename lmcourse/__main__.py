"""`python -m lmcourse` is the `lmcourse` command."""

from lmcourse.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
