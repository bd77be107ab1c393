/* The process that srun starts on a node. It runs the trials that come on its standard input. */
#pragma once

/* Returns when the input ends or a signal comes. Either cuts a trial short, after its teardown. */
void slurm_agent_run(void);
