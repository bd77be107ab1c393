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
