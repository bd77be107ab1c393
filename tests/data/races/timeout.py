"""Timeout: a wait that ends by its limit is taken for the worker having finished."""
import os
import sys
import threading

FIXED = "fixed" in sys.argv
results = []


def work():
    for _ in range(3):
        os.close(os.open(os.devnull, os.O_RDONLY))
    results.append(42)


worker = threading.Thread(target=work)
worker.start()
worker.join(None if FIXED else 0.01)
if not results:
    sys.exit("error: the worker left no result")
