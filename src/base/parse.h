/* Reading values as users type them. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Errors quote the text and say what was expected; the caller adds where it stood. */
bool parse_switch(const char *text, bool *value, GError **error);
bool parse_count(const char *text, int64_t *value, GError **error);
bool parse_number(const char *text, double *value, GError **error);
/* A number with an optional ms, s, m, h or d. "inf" gives 0, which means no limit. */
bool parse_duration(const char *text, double *seconds, GError **error);
/* From 0 to 100, with an optional %. */
bool parse_percent(const char *text, double *percent, GError **error);
/* "5", "5%" and "0.05" all give 0.05; from 0.5 to below 1 is ambiguous. */
bool parse_alpha(const char *text, double *fraction, GError **error);
/* "5" and "5%" give 0.05; any number below 1 is ambiguous without its %. */
bool parse_rate_change(const char *text, double *fraction, GError **error);
/* The index of `text` in `choices`, separated by '|', in any letter case; else -1. */
int parse_choice(const char *text, const char *choices, GError **error);
