/* The cases in an exekall database, as LISA's YAML spells it out. */
#pragma once
#include "reports/lisa/graph.h"
#include "src/model/cases.h"

/* What visiting one object costs in lisa_graph_spend(), against 1 for a byte of a log. */
enum { LISA_OBJECT_WORK = 32768 };

CaseSet *lisa_cases(LisaGraph *graph, const Value *database);
