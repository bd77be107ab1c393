/* Where reports go, and what users call them. */
#pragma once
#include <glib.h>

/* Replaces {commit} and {date}; other braces stay. `commit` may be NULL. */
char *expand_placeholders(const char *text, const char *commit, GError **error);

/* The store of the current directory. */
char *current_store(void);
