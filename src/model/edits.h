/* What became of a run, given that someone may have edited the folder in which it ran. */
#pragma once

typedef enum {
    EDIT_NONE,      /* or the change is the steps' own */
    EDIT_TOLERATED, /* the run is dirty, and no reset would undo the change */
    EDIT_FOUND,     /* the run is dirty, and so is what its `once` steps made */
    EDIT_SUSPECTED, /* drop the run, and repeat it to see whether the change comes back */
} EditFinding;
