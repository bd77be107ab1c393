#include "src/questions/run/driver_boards.h"

#include "stats/fisher.h"

/* LEAD: the failures in a row that a board may have before each other board gets a turn. */
enum { LEAD = 3, TIMES_FASTER = 4, SIGNAL_STATUSES = 128, SSH_FAILED = 255 };
static const double ALPHA = 0.01, LEAST_GAP_SECONDS = 0.1;

/* A board's latest failures in a row, and what the other boards did meanwhile. */
typedef struct {
    uint64_t length;
    double seconds; /* of its tests, summed */
    Counts others;
    double others_seconds; /* of the tests that passed, summed */
    uint64_t starts[LEAD]; /* when its latest iterations began, oldest first; 0 if it has fewer */
} FailureStreak;

typedef struct {
    const char *name;
    uint64_t runs;
    uint64_t started; /* the place of its latest start among all starts */
    bool is_busy, has_aborted, is_dead;
    FailureStreak streak;
    Spans *numbers; /* of the streak */
} WatchedBoard;

struct BoardHealth {
    size_t count;
    uint64_t starts;
    WatchedBoard boards[];
};

BoardHealth *board_health_new(const json_t *targets)
{
    size_t count = json_array_size(targets);
    BoardHealth *health = g_malloc0(sizeof *health + count * sizeof *health->boards);
    health->count = count;
    for (size_t i = 0; i < count; i++) {
        health->boards[i].name = g_intern_string(json_get_text(json_array_get(targets, i), "name"));
        health->boards[i].numbers = spans_new();
    }
    return health;
}

void board_health_free(BoardHealth *health)
{
    for (size_t i = 0; i < health->count; i++)
        g_array_unref(health->boards[i].numbers);
    g_free(health);
}

void board_health_start(BoardHealth *health, size_t board)
{
    if (!health->count)
        return;
    health->boards[board].started = ++health->starts;
    health->boards[board].is_busy = true;
}

typedef struct {
    double seconds;
    bool has_run; /* a test passed, named a case, crashed or hung: the board was there to run it */
} TestEvidence;

static void note_test(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    TestEvidence *tests = context;
    const Attempt *last = step_result_last_attempt(step);
    if (!step->is_test || !last)
        return;
    bool crashed =
        last->status < 0 || (last->status > SIGNAL_STATUSES && last->status != SSH_FAILED);
    tests->seconds += step->seconds;
    tests->has_run |= step->outcome == OUTCOME_PASSED || crashed || last->timed_out ||
                      (step->cases && case_set_size(step->cases));
}

static void extend_streak(WatchedBoard *board, uint64_t number, double seconds)
{
    FailureStreak *streak = &board->streak;
    streak->length++;
    streak->seconds += seconds;
    memmove(streak->starts, streak->starts + 1, (LEAD - 1) * sizeof *streak->starts);
    streak->starts[LEAD - 1] = board->started;
    spans_add(board->numbers, number, number);
}

void board_health_record(BoardHealth *health, const Iteration *iteration)
{
    WatchedBoard *board = health->boards, *end = board + health->count;
    while (board < end && board->name != iteration->target)
        board++;
    if (board == end)
        return;
    TestEvidence tests = { 0 };
    iteration_walk(iteration, NULL, note_test, &tests);
    Verdict verdict = iteration_verdict(iteration, NULL);
    bool passed = verdict == VERDICT_GOOD;
    bool failed = verdict == VERDICT_BAD || verdict == VERDICT_UNTESTABLE;
    if (failed && !tests.has_run && tests.seconds > 0) {
        extend_streak(board, iteration->number, tests.seconds);
    } else {
        board->streak = (FailureStreak){ 0 };
        g_array_set_size(board->numbers, 0);
    }
    board->runs++;
    board->is_busy = false;
    board->has_aborted = verdict == VERDICT_ABORT;
    for (WatchedBoard *other = health->boards; other < end; other++) {
        if (other == board || !other->streak.length)
            continue;
        other->streak.others.passed += passed;
        other->streak.others_seconds += passed ? tests.seconds : 0;
        /* Two dead boards must not vouch for each other. */
        other->streak.others.failed += failed && board->streak.length < LEAD;
    }
}

/* Also true until another board has passed, since nothing says otherwise. */
static bool fails_at_once(const FailureStreak *streak)
{
    if (!streak->length || !streak->others.passed)
        return streak->length;
    double own = streak->seconds / (double)streak->length;
    double usual = streak->others_seconds / (double)streak->others.passed;
    return own * TIMES_FASTER < usual && own + LEAST_GAP_SECONDS < usual;
}

static bool is_in_service(const WatchedBoard *board)
{
    return !board->has_aborted && !board->is_dead;
}

/* The board whose latest start is oldest never waits, so the run always goes on. */
bool board_health_must_wait(const BoardHealth *health, size_t board)
{
    for (size_t i = 0; i < health->count; i++) {
        const WatchedBoard *other = &health->boards[i];
        if (is_in_service(other) && other->started < health->boards[board].streak.starts[0])
            return true;
    }
    return false;
}

bool board_health_has_doubt(const BoardHealth *health)
{
    size_t doubted = 0, others = 0;
    for (size_t i = 0; i < health->count; i++) {
        const WatchedBoard *board = &health->boards[i];
        bool is_doubted = fails_at_once(&board->streak);
        doubted += is_doubted && is_in_service(board);
        others += !is_doubted && is_in_service(board);
    }
    return doubted && others;
}

/* Each earlier iteration was another chance for a streak to begin by bad luck. */
static bool proves_dead(const WatchedBoard *board)
{
    const FailureStreak *streak = &board->streak;
    return streak->length >= LEAD && fails_at_once(streak) &&
           fisher_greater(streak->others, (Counts){ .failed = streak->length }) <=
               ALPHA / (double)(1 + board->runs - streak->length);
}

const char *board_health_take_dead(BoardHealth *health, const Spans **numbers)
{
    for (size_t i = 0; i < health->count; i++) {
        WatchedBoard *board = &health->boards[i];
        if (!board->is_dead && !board->is_busy && proves_dead(board)) {
            board->is_dead = true;
            *numbers = board->numbers;
            return board->name;
        }
    }
    return NULL;
}

bool board_health_is_dead(const BoardHealth *health, size_t board)
{
    return health->count && health->boards[board].is_dead;
}
