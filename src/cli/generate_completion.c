#include "src/base/text.h"
#include "src/cli/generate.h"
#include "src/cli/help.h"

static char *choices_of(const Option *flag)
{
    return g_strdelimit(g_strdup(flag->value), "|", ' ');
}

static bool takes_revisions(const Command *command)
{
    return command->operands && strstr(command->operands, "OLD");
}

static void bash_command(const Command *command)
{
    g_autoptr(GPtrArray) flags = help_flags(command->flags, true);
    printf("    %s)\n        case $previous in\n", command->name);
    for (size_t i = 0; i < flags->len; i++) {
        const Option *flag = flags->pdata[i];
        g_autofree char *choices = flag->type == OPTION_CHOICE ? choices_of(flag) : NULL;
        if (choices)
            printf("        --%s) words='%s' ;;\n", flag->name, choices);
    }
    fputs("        esac\n        flags='", stdout);
    for (size_t i = 0; i < flags->len; i++)
        printf("%s--%s", i ? " " : "", ((const Option *)flags->pdata[i])->name);
    printf("'\n%s        ;;\n", takes_revisions(command) ? "        revisions=yes\n" : "");
}

void generate_bash(void)
{
    g_autoptr(GPtrArray) listed = help_commands();
    puts("# shellcheck shell=bash\n"
         "_bisector() {\n"
         "    local at=1 words='' flags='' revisions='' word\n"
         "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
         "    [[ ${COMP_WORDS[0]} == git ]] && at=2\n"
         "    case ${COMP_WORDS[at]} in");
    for (size_t i = 0; i < listed->len; i++)
        bash_command(listed->pdata[i]);
    fputs("    esac\n    ((COMP_CWORD == at)) && words='", stdout);
    for (size_t i = 0; i < listed->len; i++)
        printf("%s%s", i ? " " : "", ((const Command *)listed->pdata[i])->name);
    /* Not `compgen -W`, which would run a $(command) in a branch's name. */
    puts("'\n"
         "    if [[ $current == -* ]]; then\n"
         "        words=$flags\n"
         "    elif [[ -z $words && $revisions && $previous != -* ]]; then\n"
         "        words=$(git for-each-ref --format='%(refname:short)' 2> /dev/null)\n"
         "    fi\n"
         "    COMPREPLY=()\n"
         "    for word in $words; do\n"
         "        [[ $word == \"$current\"* ]] && COMPREPLY+=(\"$(printf %q \"$word\")\")\n"
         "    done\n"
         "    return 0\n"
         "}\n"
         "_git_bisector() { _bisector; }\n"
         "complete -o default -F _bisector bisector");
}

static void zsh_flag(const Option *flag, const char *spelling)
{
    static const char special[] = "[]:\\";
    g_autoptr(GString) spec = g_string_new(flag->traits & FLAG_REPEATED ? "*" : "");
    const char *joint = spelling[1] == '-' ? "=" : "+";
    g_autofree char *help = backslash_escape(flag->help, special);
    g_string_append_printf(spec, "%s%s[%s]", spelling, flag->value ? joint : "", help);
    g_auto(GStrv) values = g_strsplit(flag->value ? flag->value : "", " ", -1);
    for (char **value = values; *value; value++) {
        g_autofree char *choices = choices_of(flag);
        g_autofree char *name = backslash_escape(*value, special);
        if (flag->type == OPTION_CHOICE)
            g_string_append_printf(spec, ":%s:(%s)", name, choices);
        else
            g_string_append_printf(spec, ":%s:%s", name,
                                   flag->type == OPTION_TEXT ? "_files" : " ");
    }
    g_autofree char *quoted = g_shell_quote(spec->str);
    printf("        %s \\\n", quoted);
}

static void zsh_command(const Command *command)
{
    g_autoptr(GPtrArray) flags = help_flags(command->flags, true);
    printf("%s)\n    _arguments -S \\\n", command->name);
    for (size_t i = 0; i < flags->len; i++) {
        const Option *flag = flags->pdata[i];
        g_autofree char *spelling = g_strconcat("--", flag->name, NULL);
        zsh_flag(flag, spelling);
        if (flag->letter)
            zsh_flag(flag, (char[]){ '-', flag->letter, '\0' });
    }
    puts("        '*:argument:_files'\n    ;;");
}

void generate_zsh(void)
{
    g_autoptr(GPtrArray) listed = help_commands();
    puts("#compdef bisector git-bisector\nif ((CURRENT == 2)); then\n    local -a known=(");
    for (size_t i = 0; i < listed->len; i++) {
        const Command *command = listed->pdata[i];
        g_autofree char *entry = g_strconcat(command->name, ":", command->summary, NULL);
        g_autofree char *quoted = g_shell_quote(entry);
        printf("        %s\n", quoted);
    }
    puts("    )\n    _describe command known\n    return\nfi\nshift words\n((CURRENT--))\n"
         "case $words[1] in");
    for (size_t i = 0; i < listed->len; i++)
        zsh_command(listed->pdata[i]);
    puts("esac");
}
