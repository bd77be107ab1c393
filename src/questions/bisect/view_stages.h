/* The parts of the answer of `bisect` about walking back, faults of steps and --revert. */
#pragma once
#include "reports/render/document.h"
#include "src/questions/bisect/answer.h"

/* What the culprit did: "raised the failure rate", or "made step 'boot' abort more often". */
char *bisect_deed(const BisectAnswer *answer);

/* The command that goes on with an unfinished search. */
void bisect_resume_view(Document *doc, const BisectAnswer *answer, bool lifts_budget);

/* Each of these writes nothing if there is nothing to say. */
void bisect_fault_view(Document *doc, const BisectAnswer *answer);
void bisect_other_fault_view(Document *doc, const BisectAnswer *answer);
void bisect_walk_view(Document *doc, const BisectAnswer *answer);
void bisect_revert_view(Document *doc, const BisectAnswer *answer);

/* The lines of progress while a search walks back, and while a revert runs. */
char *bisect_walk_status(const BisectAnswer *standing);
char *bisect_revert_status(const RevertCheck *revert);
