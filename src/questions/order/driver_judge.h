/* Adds the victim's result to a run's data (see src/questions/order/state_codec.h). No other test
 * has a say. */
#pragma once
#include "src/base/json.h"
#include "src/base/process.h"
#include "steps/runners/runner.h"

void order_judge_victim(const TestRun *victim, bool timed_out, json_t *data);

/* For a command whose exit status is the victim's result. */
void order_judge_status(const ProcessResult *result, const TestPlan *plan, json_t *data);

/* For a runner that reports its tests. A run that strayed from the plan gets a "problem". */
void order_judge_transcript(const Transcript *transcript, const ProcessResult *result,
                            const TestPlan *plan, json_t *data);

/* "ran" and "test_seconds" */
void order_count_tests(const Transcript *transcript, json_t *data);
