#!/bin/sh
set -eu
/usr/bin/python3 -m flake8 steps tests examples
