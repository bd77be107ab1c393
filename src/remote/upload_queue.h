/* Uploads files on a thread of its own, and tries again, ever more slowly, while the service
 * fails. The calls below are for one other thread. */
#pragma once
#include "src/base/json.h"
#include "src/remote/http.h"

typedef struct {
    char *path; /* a file, or a folder to pack as .tar.gz */
    char *name; /* on the server */
    /* A file that grows: only as much as it held when it was sent goes, and a later upload of
     * this kind replaces one that still waits. */
    bool is_snapshot;
    json_t *note; /* the sender's; may be NULL */
    /* Once it has finished, one of these is set. */
    char *url;
    char *failure;
    Payload payload; /* private; a snapshot keeps it open */
} Upload;

void upload_free(Upload *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upload, upload_free)

typedef struct UploadQueue UploadQueue;

UploadQueue *upload_queue_new(void);
void upload_queue_free(UploadQueue *queue);

/* Takes what `given` holds. */
void upload_queue_send(UploadQueue *queue, Upload given);

/* An upload that has arrived, or has failed for good; NULL if there is none now. */
Upload *upload_queue_take(UploadQueue *queue);

/* Why uploads are waiting, once for each spell of failures; else NULL. */
char *upload_queue_take_trouble(UploadQueue *queue);

/* Finishes every upload. It stops waiting once the service has failed three times in a row or
 * gone silent, at the deadline (monotonic), and soon after an interruption. */
void upload_queue_flush(UploadQueue *queue, int64_t deadline);

/* Forgets the snapshot that waits or is under way. */
void upload_queue_drop_snapshot(UploadQueue *queue);
