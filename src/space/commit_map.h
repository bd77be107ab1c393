/* Reads the commits between two ends from a repository, and weighs them as the flags ask. */
#pragma once
#include "src/space/space.h"

Map *commit_map_load(const char *dir, const MapRequest *request, GError **error);
