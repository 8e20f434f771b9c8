#!/usr/bin/env python
"""The `counterproof` command under Django's usual name."""

from evalsite.cli import main

if __name__ == "__main__":
    main()
