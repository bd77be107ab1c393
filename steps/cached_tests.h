/* Tools that answer from a cache report a pass although no test ran. */
#pragma once
#include "src/base/spool.h"

/* Makes the tools that can be told to by the environment run their tests again. Takes `env`. */
char **cached_tests_prevent(char **env);

/* If the end of a test's output says that tests did not run, why and what to do; or NULL. */
const char *cached_tests_find(Log output);
