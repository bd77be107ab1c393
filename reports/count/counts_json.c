#include "reports/count/counts_json.h"

json_t *counts_to_json(Counts counts)
{
    return json_pack("{sIsI}", "passed", (json_int_t)counts.passed, "failed",
                     (json_int_t)counts.failed);
}

json_t *interval_to_json(Interval interval)
{
    return json_pack("[ff]", interval.low, interval.high);
}

void json_set_rate(json_t *object, Counts counts)
{
    json_object_set_new(object, "rate",
                        counts_total(counts) ? json_real(counts_rate(counts)) : json_null());
    json_object_set_new(object, "interval", interval_to_json(rate_interval(counts, 0.95)));
}

json_t *spans_to_json(const Spans *numbers)
{
    g_autofree char *text = spans_format(numbers, SIZE_MAX);
    return json_string(text);
}
