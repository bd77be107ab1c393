#!/bin/sh
# Checks the layers, the size of folders and the names of types. See docs/architecture.md.
exec python3 "$(dirname "$0")/includes.py"
