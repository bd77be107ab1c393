/* Uploads parcels on a thread of its own, and tries again, ever more slowly, while the service
 * fails. The calls below are for one other thread. */
#pragma once
#include "src/base/json.h"

typedef struct {
    char *path; /* a file, or a folder to pack as .tar.gz */
    char *name; /* on the server */
    /* A file that grows: only as much as it held when it was sent goes, and a later parcel of
     * this kind replaces one that still waits. */
    bool is_snapshot;
    json_t *note; /* the sender's; may be NULL */
    /* Once it is back, one of these is set. */
    char *url;
    char *failure;
    /* Private. */
    int fd;
    uint64_t length;
} Parcel;

void parcel_free(Parcel *parcel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Parcel, parcel_free)

typedef struct Courier Courier;

Courier *courier_new(void);
void courier_free(Courier *courier);

/* Takes what the parcel holds. */
void courier_send(Courier *courier, Parcel given);

/* A parcel that has arrived, or has failed for good; NULL if there is none now. */
Parcel *courier_take(Courier *courier);

/* Why parcels are waiting, once for each spell of failures; else NULL. */
char *courier_take_trouble(Courier *courier);

/* Brings every parcel back. It stops waiting once the service has failed three times in a row or
 * gone silent, at the deadline (monotonic), and soon after an interruption. */
void courier_flush(Courier *courier, int64_t deadline);

/* Forgets the snapshot that waits or is under way. */
void courier_drop_snapshot(Courier *courier);
