/* Suggests `outputs:` once it would have saved much time. */
#pragma once
#include "src/engine/session.h"
#include "stats/search/run.h"

typedef struct BuildAdvice BuildAdvice;

/* NULL if the session has no use for the advice. */
BuildAdvice *build_advice_new(const Session *session);
void build_advice_free(BuildAdvice *advice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildAdvice, build_advice_free)

/* For each iteration. Takes NULL. */
void build_advice_note(BuildAdvice *advice, const SearchRun *asked, const Iteration *iteration);
