#include "resume/lines.h"

#include "json.h"

#include <stdlib.h>
#include <string.h>

/* The rest of a line is long, and of no interest. Inside a name, the quotes would be escaped. */
static json_t *parse_start(char *text)
{
    char *rest = strstr(text, ",\"time\":");
    if (!rest) return NULL;
    *rest = '}';
    json_t *start = json_loadb(text, (size_t)(rest + 1 - text), 0, NULL);
    *rest = ',';
    return start;
}

/* A power cut can leave zeros at a file's end. */
static bool may_begin_a_line(const char *text)
{
    static const char start[] = "{\"source\":";
    return !memcmp(text, start, strnlen(text, sizeof start - 1));
}

bool cli_read_lines(FILE *file, bool (*take)(void *user, const cli_line *line), void *user)
{
    char *text = NULL;
    size_t capacity = 0;
    bool fits = true;
    for (ssize_t length; fits && (length = getline(&text, &capacity, file)) > 0;) {
        json_t *start = parse_start(text);
        const cli_line line = {text, (size_t)length,
                               json_string_value(json_object_get(start, "source")),
                               json_integer_value(json_object_get(start, "frame"))};
        fits = text[length - 1] == '\n' ? line.source && take(user, &line) : may_begin_a_line(text);
        json_decref(start);
    }
    free(text);
    return fits && feof(file);
}
