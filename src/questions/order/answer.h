/* The answer of `order`, from its report alone. docs/order.md lists the keys. */
#pragma once
#include "reports/file/report.h"

json_t *order_answer(const Report *report, GError **error);
