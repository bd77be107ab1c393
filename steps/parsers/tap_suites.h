/* The open suites of a TAP or KTAP stream: which results are leaves, whether plans were met, and
 * what was running when the stream stopped. */
#pragma once
#include "steps/parsers/findings.h"
#include "steps/parsers/tap_line.h"

typedef struct TapSuites TapSuites;

/* It lives as long as the findings. */
TapSuites *tap_suites_new(Findings *findings, bool is_kernel);

/* Takes any line but noise. Returns the case that the line shows to have gone wrong, or NULL. */
Entry *tap_suites_read(TapSuites *suites, const TapLine *line);

/* Ends the document. Whatever was running has failed, for that cause; false if nothing was. */
bool tap_suites_stop(TapSuites *suites, Slice cause);

/* `prove -v` puts a line of its own before and after each file's TAP. True if this is one. */
bool tap_suites_read_prove(TapSuites *suites, Slice text);
