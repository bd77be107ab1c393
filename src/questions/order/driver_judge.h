/* Fills in the victim's result of a round, which starts as unknown. No other test has a say. */
#pragma once
#include "src/base/process.h"
#include "src/questions/order/state_codec.h"
#include "steps/runners/runner.h"

void order_judge_victim(const TestRun *victim, bool timed_out, OrderRound *round);

/* For a command whose exit status is the victim's result. */
void order_judge_status(const ProcessResult *result, OrderRound *round);

/* For a runner that reports its tests. A run that strayed from the plan gets a problem. */
void order_judge_transcript(const Transcript *transcript, const ProcessResult *result,
                            const TestPlan *plan, OrderRound *round);
