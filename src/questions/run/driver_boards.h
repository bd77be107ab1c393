/* Tells a dead board from a failing test. A board is dead when its iterations keep failing at once,
 * with no test case to show, while the other boards take much longer and pass. No I/O. */
#pragma once
#include "src/base/spans.h"
#include "src/model/iteration.h"

typedef struct BoardHealth BoardHealth;

/* Boards are numbered as the `targets:` are, which may be NULL. Without any, no call does anything.
 */
BoardHealth *board_health_new(const json_t *targets);
void board_health_free(BoardHealth *health);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BoardHealth, board_health_free)

void board_health_start(BoardHealth *health, size_t board);
void board_health_record(BoardHealth *health, const Iteration *iteration);

/* Whether the board keeps failing, and another has started nothing meanwhile. */
bool board_health_must_wait(const BoardHealth *health, size_t board);

/* Whether some board may yet prove dead, so that its failures should not end the run. */
bool board_health_has_doubt(const BoardHealth *health);

/* Gives each board that has proved dead once: its name, and the iterations that it failed since it
 * died, which `health` keeps. NULL if there is none. */
const char *board_health_take_dead(BoardHealth *health, const Spans **numbers);
bool board_health_is_dead(const BoardHealth *health, size_t board);
