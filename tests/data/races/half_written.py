"""Ordering: a reader takes a file that exists for one that has been written."""
import os
import sys
import time

FIXED = "fixed" in sys.argv
path = f"port-{os.getpid()}"
if os.fork() == 0:
    draft = path + ".new" if FIXED else path
    fd = os.open(draft, os.O_WRONLY | os.O_CREAT)
    os.write(fd, b"8080")
    os.rename(draft, path)
    os._exit(0)
time.sleep(0.004)
while not os.path.exists(path):
    time.sleep(0.004)
with open(path) as file:
    port = file.read()
os.wait()
os.unlink(path)
if not port:
    sys.exit("error: the port file is empty")
