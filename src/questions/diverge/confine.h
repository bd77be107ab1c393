/* Keeps a child from writing, creating or deleting files outside one folder, by Linux's Landlock.
 */
#pragma once
#include "src/base/files.h"

/* The rules, for a ChildSpec. -1 if the kernel cannot enforce them. */
Fd confine_to_folder(const char *folder, GError **error);
