#pragma once
#include "reports/render/document.h"
#include "src/base/json.h"

typedef struct {
    json_t *runs; /* the properties that each run sent, by name; a newer one may know more */
    const char *property; /* the only one to show; or NULL */
    bool shows_all;       /* else a table of the main ones */
} MonitorAnswer;

/* Of a MonitorAnswer. */
void monitor_view(Document *doc, const void *data);
json_t *monitor_json(const void *data);
