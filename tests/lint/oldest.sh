#!/bin/sh
# Refuses what jansson 2.13 and glibc 2.35 lack. For GLib, the compiler does that.
! grep -rnE --include="*.[ch]" 'json_object_(getn|setn|deln|keylen_foreach|iter_key_len)|<sys/pidfd.h>|\b(arc4random|strlcpy|strlcat|pidfd_[a-z_]+\()' \
    src stats steps reports tests
