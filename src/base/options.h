/* Typed options. One table row drives parsing, defaults and help, for command-line flags, step
 * options and report options alike. Values are JSON, so that a report can keep them. */
#pragma once
#include "src/base/yaml_tree.h"

typedef enum {
    OPTION_SWITCH,   /* boolean */
    OPTION_TEXT,     /* string */
    OPTION_COUNT,    /* integer from 0 */
    OPTION_POSITIVE, /* integer from 1 */
    OPTION_LIMIT,    /* integer from 0, or "inf": see json_get_limit() */
    OPTION_NUMBER,   /* real from 0 */
    OPTION_DURATION, /* real seconds; 0 is no limit */
    OPTION_PERCENT,  /* real from 0 to 100 */
    OPTION_ALPHA,    /* real fraction: see parse_alpha() */
    OPTION_CHANGE,   /* real fraction: see parse_rate_change() */
    OPTION_CHOICE,   /* string, one of those that `value` lists with '|' */
    OPTION_REGEX,    /* string that regex_compile() takes */
    OPTION_SPANS,    /* string that spans_parse() takes */
    OPTION_CUSTOM,   /* whatever `parse` gives; it must take its own result again */
} OptionType;

/* For command-line flags. */
enum {
    FLAG_KEPT = 1,       /* the report keeps it, and --resume brings it back */
    FLAG_REPEATED = 2,   /* the value is an array of every use */
    FLAG_OR_LIST = 4,    /* a word with '=' or ',' in it is the last that it takes */
    FLAG_TAKES_REST = 8, /* the value is an array of all the words that follow */
};

/* The headings of a command's help, in their order. */
typedef enum {
    TOPIC_OWN,
    TOPIC_STEPS,
    TOPIC_COMMITS,
    TOPIC_METRICS,
    TOPIC_CONDITIONS,
    TOPIC_BUILDS,
    TOPIC_WORKERS,
    TOPIC_REPORT,
    TOPIC_OUTPUT,
    TOPIC_COUNT,
} FlagTopic;

typedef struct {
    const char *name; /* NULL ends a table */
    OptionType type;
    const char *value; /* what help calls the value; a flag takes one argument per word */
    const char *help;
    const char *fallback; /* the default as a user would type it; or NULL */
    unsigned traits;
    char letter; /* a flag's short form */
    /* On failure it may point `*culprit` at the inner node that is wrong. */
    json_t *(*parse)(const Node *node, const Node **culprit, GError **error);
    FlagTopic topic; /* holds for the table's later rows too, until one names another */
} Option;

/* A list of tables, ended by NULL. */
typedef const Option *const *OptionTables;

/* The row at that place in the tables taken together; NULL past the end. */
const Option *option_at(OptionTables tables, size_t index);
const Option *option_find(OptionTables tables, const char *name);
const char *option_nearest(OptionTables tables, const char *name);

json_t *option_parse(const Option *option, const char *text, GError **error);
json_t *option_parse_node(const Option *option, const Node *node, const Node **culprit,
                          GError **error);

/* Sets each absent key that has a default. */
void options_add_defaults(OptionTables tables, json_t *values);

/* `-o [GLOB.]KEY[=VALUE]` */
typedef struct {
    char *pattern;
    char *key;
    const char *value; /* borrowed from the text */
} Override;

Override override_split(const char *text);
void override_clear(Override *override);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Override, override_clear)
