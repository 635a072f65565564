#include "flags.h"

#include "core/arith.h"
#include "terminal.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FLAGS = 128, MAX_WORD = 48, FIRST_CODE = 256, HELP_COLUMN = 28, HELP_WIDTH = 100 };

bool cli_read_number(const char *text, int32_t min, int32_t max, int32_t *number)
{
    char *end;
    errno = 0;
    const long value = strtol(text, &end, 10);
    if (errno || end == text || *end || value < min || value > max) return false;
    *number = (int32_t)value;
    return true;
}

bool cli_read_reals(const char *text, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || !isfinite(numbers[i]) || *end != (i + 1 < count ? ',' : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

/* Insertions, deletions, changes and swaps of neighbours, whatever the letter case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[MAX_WORD + 1][MAX_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) cost[i][0] = (uint8_t)i;
    for (size_t j = 0; j <= b_length; j++) cost[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= a_length; i++)
        for (size_t j = 1; j <= b_length; j++) {
            const bool differs = tolower((unsigned char)a[i - 1]) != b[j - 1];
            int64_t best = fv_min(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = fv_min(best, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = fv_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    return cost[a_length][b_length];
}

void cli_guess_offer(cli_guess *guess, const char *word)
{
    const size_t typed = strlen(guess->typed), length = strlen(word);
    if (typed > MAX_WORD || length > MAX_WORD) return;
    const size_t distance = edit_distance(guess->typed, typed, word, length);
    const bool overlaps = typed >= 3 && (strstr(word, guess->typed) || strstr(guess->typed, word));
    if (distance > 1 + length / 6 && !overlaps) return;
    if (guess->best && distance >= guess->distance) return;
    guess->best = word;
    guess->distance = distance;
}

static void print_flag(const cli_flag *flag)
{
    int column =
        printf("  --%s%s%s", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    for (const char *word = flag->help; *word; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        if (column + 1 + length > HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", (int)fv_max(HELP_COLUMN - column, 1), "", length, word);
        word += length;
    }
    putchar('\n');
}

static _Noreturn void print_help(const cli_command *command, const cli_flag *flags)
{
    fputs("Usage: ", stdout);
    for (const char *c = command->usage; *c; c++)
        if (putchar(*c) == '\n' && c[1]) fputs("       ", stdout);
    printf("\n\n%s\n\nFlags:\n", command->details);
    for (const cli_flag *flag = flags; flag->name; flag++)
        if (flag->help) print_flag(flag);
    print_flag(&(cli_flag){.name = "help", .help = "print this"});
    exit(fflush(stdout) == 0 ? 0 : 1);
}

static _Noreturn __attribute__((format(printf, 2, 3))) void refuse(const cli_call *call,
                                                                   const char *format, ...)
{
    char message[512];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    cli_note("%s", message);
    fprintf(stderr, "See 'foveal %s --help'.\n", call->command->name);
    exit(2);
}

static _Noreturn void refuse_unknown(const cli_call *call, const cli_flag *flags, const char *word)
{
    char name[MAX_WORD + 2];
    const char *start = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    cli_guess guess = {.typed = name};
    cli_guess_offer(&guess, "help");
    for (const cli_flag *flag = flags; flag->name; flag++) {
        if (!strcmp(flag->name, name) && !flag->value) refuse(call, "--%s takes no value.", name);
        if (flag->help) cli_guess_offer(&guess, flag->name);
    }
    const int length = (int)strcspn(word, "=");
    if (!guess.best) refuse(call, "'%s' has no flag %.*s.", call->command->name, length, word);
    refuse(call, "'%s' has no flag %.*s. Did you mean --%s?", call->command->name, length, word,
           guess.best);
}

static void append(cli_call *call, cli_words *words, const char *word)
{
    if (!words->items) words->items = fv_region_alloc(&call->memory, call->argc, sizeof word);
    if (!words->items) {
        cli_note("Out of memory.");
        exit(1);
    }
    words->items[words->count++] = word;
}

static void choose(const cli_call *call, const cli_flag *flag, const char *text)
{
    char names[256] = "";
    for (const cli_choice *choice = flag->choices; choice->name; choice++) {
        if (!strcasecmp(choice->name, text)) {
            *flag->number = choice->value;
            return;
        }
        const char *joint = choice == flag->choices ? "" : choice[1].name ? ", " : " or ";
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", joint, choice->name);
    }
    refuse(call, "--%s takes %s, not '%s'.", flag->name, names, text);
}

static void apply(cli_call *call, const cli_flag *flag, const char *text)
{
    if (flag->on) {
        *flag->on = true;
    } else if (!text || !*text || !strncmp(text, "--", 2)) {
        /* `--json --draw x` has lost a word; it does not ask for a file called --draw. */
        refuse(call, "--%s needs a value: --%s %s.", flag->name, flag->name, flag->value);
    } else if (flag->text) {
        *flag->text = text;
    } else if (flag->list) {
        append(call, flag->list, text);
    } else if (flag->choices) {
        choose(call, flag, text);
    } else if (flag->real) {
        double number;
        if (!cli_read_reals(text, &number, 1))
            refuse(call, "--%s takes a number, such as 1.5, not '%s'.", flag->name, text);
        *flag->real = (float)number;
    } else if (flag->read) {
        if (!flag->read(text, flag->target))
            refuse(call, "--%s takes %s, not '%s'.", flag->name, flag->value, text);
    } else if (!cli_read_number(text, flag->min, flag->max, flag->number)) {
        refuse(call, "--%s takes a whole number from %d to %d, not '%s'.", flag->name, flag->min,
               flag->max, text);
    }
}

/* getopt accepts any unique start of a name, which the next new flag would make ambiguous. */
static bool is_spelled_out(const char *word, const char *name)
{
    word += strspn(word, "-");
    return strcspn(word, "=") == strlen(name);
}

void cli_parse(cli_call *call, const cli_flag *flags)
{
    struct option options[MAX_FLAGS + 1] = {0};
    for (int i = 0; flags[i].name; i++) {
        assert(i < MAX_FLAGS);
        const int argument = flags[i].value ? required_argument : no_argument;
        options[i] = (struct option){flags[i].name, argument, NULL, FIRST_CODE + i};
    }
    for (optind = 1; optind < call->argc;) {
        const char *word = call->argv[optind];
        if (!strcmp(word, "--help") || !strcmp(word, "-help") || !strcmp(word, "-h"))
            print_help(call->command, flags);
        /* "-" hands back operands where they stand; ":" tells a lost value from a wrong flag. */
        int code = getopt_long_only(call->argc, call->argv, "-:", options, NULL);
        if (code == -1) break;
        if (code == 1) {
            append(call, &call->operands, optarg);
            continue;
        }
        const char *value = code == ':' ? NULL : optarg;
        if (code == ':') code = optopt;
        if (code < FIRST_CODE || !is_spelled_out(word, flags[code - FIRST_CODE].name))
            refuse_unknown(call, flags, word);
        const cli_flag *flag = &flags[code - FIRST_CODE];
        apply(call, flag, value);
        append(call, &call->flag_names, flag->name);
        append(call, &call->flag_values, flag->on ? NULL : value);
    }
    while (optind < call->argc) append(call, &call->operands, call->argv[optind++]);
}
