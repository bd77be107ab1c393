/* The command line, as LISA's users type it: `-ofoo.bar=x`, two-word flags, unique prefixes,
 * `@FILE` and `--cli-options FILE`. */
#pragma once
#include "src/cli/command.h"

/* `words` follow the command's name. */
bool args_parse(const Command *command, char **words, Args *args, GError **error);
void args_clear(Args *args);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Args, args_clear)

/* Finds the command's name, which may follow global flags, as in LISA. Each `@FILE` up to there is
 * replaced with its lines, in `*words`, which the caller owns. */
bool args_find_command(char ***words, size_t *at, GError **error);
