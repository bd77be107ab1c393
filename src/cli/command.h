/* A subcommand. Each cmd_NAME.c defines `const Command command_NAME`, and the build lists them. */
#pragma once
#include "reports/file/report.h"
#include "reports/render/document.h"
#include "src/base/options.h"

enum {
    STATUS_GOOD = 0,
    STATUS_BAD = 1,
    STATUS_UNTESTABLE = 125,
    STATUS_YIELD = 252,
    STATUS_ABORT = 253,
    STATUS_ERROR = 254,
};

typedef struct {
    json_t *given;   /* the flags typed, by name; see OptionType for the values */
    json_t *options; /* the same, with defaults */
    char **operands; /* never NULL */
    size_t operand_count;
    char **command;    /* the words after `--`; NULL if there are none */
    GString *headline; /* if set, answer_write() prints nothing, and puts the headline here */
} Args;

typedef struct {
    const char *name;
    const char *summary;  /* one line */
    const char *details;  /* a paragraph; may be NULL */
    const char *page;     /* its page of the manual, docs/PAGE.md */
    const char *operands; /* for the usage line: "OLD NEW" */
    size_t most_operands;
    bool takes_command; /* `-- COMMAND [ARG...]` */
    OptionTables flags;
    const char *exits;   /* "0 good, 1 bad" */
    const char *example; /* whole command lines */
    unsigned rank;       /* questions from 1, in the order that help lists them; 0: supporting */
    bool hidden;
    /* Both return the exit status; with the error set, that is STATUS_ERROR. */
    int (*run)(const Args *args, GError **error);
    /* Shows a report that this command made, for `bisector report`, whose arguments it gets. */
    int (*show)(const Report *report, const Args *args, GError **error);
} Command;

/* Ended by NULL. */
extern const Command *const commands[];
const Command *command_find(const char *name, GError **error);

/* Flags that every command takes. */
extern const Option global_flags[];

/* `--format text|json`, for commands with no other format. */
extern const Option format_flags[];

/* The same with html and markdown, for the answer of a search. */
extern const Option page_format_flags[];

/* The same with csv and junit too, for answers that list cases. */
extern const Option case_format_flags[];

/* A format that is not made from the view, such as csv. */
typedef struct {
    const char *format; /* NULL ends a list */
    void (*write)(const void *answer, GString *out);
} AnswerExport;

/* The ways to print one type of answer. */
typedef struct {
    View view; /* for text, Markdown and, if `has_page`, HTML */
    json_t *(*json)(const void *answer);
    bool has_page;
    const AnswerExport *exports; /* may be NULL */
    View ending;                 /* what must stay last, even after an AnswerPart; may be NULL */
} AnswerFormats;

/* Prints an answer in the format that the arguments ask for. */
bool answer_write(const void *answer, const AnswerFormats *formats, const Args *args,
                  GError **error);

/* What every kind of answer ends with. Exports leave it out. */
typedef struct {
    View view;
    json_t *(*json)(const void *data); /* an object, whose keys the answer gets */
    const void *data;
} AnswerPart;

bool answer_write_with(const void *answer, const AnswerFormats *formats, const AnswerPart *part,
                       const Args *args, GError **error);

/* "text" unless --format says otherwise. */
const char *answer_format(const Args *args);

int verdict_status(Verdict verdict);

/* The report named, or else the latest of that kind (NULL: any) in the store, which it tells. */
char *report_path_or_latest(const char *named, const char *kind, GError **error);
