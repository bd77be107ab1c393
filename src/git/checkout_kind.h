/* What the two kinds of checkout share. Private to src/git. */
#pragma once
#include "src/git/checkout.h"

struct Checkout {
    /* Both leave `commit` and `moved_at` to their caller. */
    bool (*move)(Checkout *checkout, const char *commit, GError **error);
    bool (*close)(Checkout *checkout, bool keep, GError **error);
    char *top;
    char *source;     /* private worktrees: the user's git directory */
    char *source_top; /* and the top of their checkout; NULL if there is none */
    char *origin;     /* in place: the branch or commit to go back to */
    char *note_path;  /* locked, and holds what a successor must know if we are killed */
    int note;         /* its descriptor */
    char *commit;     /* where the last move ended; NULL if unknown */
    gint64 moved_at;  /* microseconds since the epoch */
    bool is_always_kept;
};

/* Opens and locks the note. NULL with no error set if someone else holds it. */
Checkout *checkout_new(const char *top, const char *note_path, GError **error);
void checkout_free(Checkout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkout, checkout_free)

/* A note is a few words. Reading never gives NULL. */
char **checkout_read_note(const Checkout *checkout);
bool checkout_write_note(const Checkout *checkout, const char *words, GError **error);
