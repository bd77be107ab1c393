/* Logs in an answer, with the line that shows the failure marked. */
#pragma once
#include "reports/count/judge.h"
#include "reports/render/document.h"

/* The lines, and which part of the log they are. */
void log_cut_view(Document *doc, const LogCut *cut);

/* A section for a log, if there is one: "TITLE, at COMMIT: STEP returned 1". */
void log_excerpt_view(Document *doc, const char *title, const LogExcerpt *log);
