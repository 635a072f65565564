#include "formats/readers/text.h"

#include "core/error.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>

enum { END = -1, LONGEST_NUMBER = 127 };

typedef struct parser {
    fv_bytes rest;
    size_t line;
    fv_region *memory;
    fv_error *err;
} parser;

static int peek(const parser *p)
{
    return p->rest.size ? (unsigned char)*p->rest.data : END;
}

static void advance(parser *p, size_t count)
{
    p->rest = fv_bytes_from(p->rest, count);
}

/* The next character that is neither blank nor in a comment. */
static int look(parser *p)
{
    for (bool comment = false; p->rest.size; advance(p, 1)) {
        const int c = peek(p);
        p->line += c == '\n' || (c == '\r' && !fv_bytes_start_with(p->rest, "\r\n"));
        comment = c == '#' || (comment && c != '\n' && c != '\r');
        if (!comment && !fv_is_blank(c)) break;
    }
    return peek(p);
}

static bool accept(parser *p, int wanted)
{
    if (look(p) != wanted) return false;
    advance(p, 1);
    return true;
}

static fv_status expected(const parser *p, const char *what)
{
    const int c = peek(p);
    if (c == END)
        return fv_fail(p->err, FV_ERR_FORMAT,
                       "line %zu: the file ends where %s should come. It is cut short or lacks a "
                       "closing brace: download or correct it.",
                       p->line, what);
    if (c > ' ' && c < 0x7f)
        return fv_fail(p->err, FV_ERR_FORMAT,
                       "line %zu: there is a '%c' where %s should come. Correct that line.",
                       p->line, c, what);
    return fv_fail(p->err, FV_ERR_FORMAT,
                   "line %zu: there is a byte 0x%02x where %s should come. Retype that line in "
                   "plain characters.",
                   p->line, (unsigned)c, what);
}

/* Up to 35 for a letter, and 36 for anything else. */
static int digit_value(int c)
{
    if (c >= '0' && c <= '9') return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z' ? (c | 0x20) - 'a' + 10 : 36;
}

static fv_status take_word(parser *p, const char *what, fv_bytes *word)
{
    look(p);
    *word = (fv_bytes){p->rest.data, 0};
    for (int c; c = peek(p), digit_value(c) < 36 || (c > 0 && strchr("_.+-", c)); advance(p, 1))
        word->size++;
    return word->size ? FV_OK : expected(p, what);
}

/* What follows a backslash. */
static char take_escape(parser *p)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    const int c = peek(p), base = c == 'x' ? 16 : 8;
    if (digit_value(c) >= 8) advance(p, 1);
    if (digit_value(c) >= 8 && c != 'x') {
        const char *letter = c > 0 ? strchr(letters, c) : NULL;
        return (char)(letter ? meanings[letter - letters] : c);
    }
    int value = 0;
    for (int left = base == 8 ? 3 : 2; left && digit_value(peek(p)) < base; left--, advance(p, 1))
        value = value * base + digit_value(peek(p));
    return (char)value;
}

/* Strings in a row are one string. With no `text` to fill, this only measures it. */
static fv_status take_strings(parser *p, char *text, size_t *size)
{
    *size = 0;
    for (int quote; quote = look(p), quote == '"' || quote == '\''; advance(p, 1)) {
        advance(p, 1);
        for (int c; (c = peek(p)) != quote; ++*size) {
            if (c == END) return expected(p, "a closing quote");
            if (c == '\n' || c == '\r')
                return fv_fail(p->err, FV_ERR_FORMAT,
                               "line %zu: a string has no closing quote. Add it.", p->line);
            advance(p, 1);
            if (c == '\\') c = (unsigned char)take_escape(p);
            if (text) text[*size] = (char)c;
        }
    }
    return FV_OK;
}

static fv_status take_scalar(parser *p, fv_bytes *value)
{
    if (look(p) != '"' && peek(p) != '\'') return take_word(p, "a value", value);
    parser ahead = *p;
    FV_TRY(take_strings(&ahead, NULL, &value->size));
    char *text = fv_region_alloc(p->memory, value->size + 1, 1);
    if (!text) return fv_fail_memory(p->err);
    value->data = text;
    return take_strings(p, text, &value->size);
}

static fv_status take_fields(parser *p, fv_text *message, int closing, int depth);

/* Appends one field at `*tail`. */
static fv_status take_value(parser *p, fv_bytes name, const fv_text ***tail, int depth)
{
    fv_text *field = fv_region_alloc(p->memory, 1, sizeof *field);
    if (!field) return fv_fail_memory(p->err);
    *field = (fv_text){.name = name, .line = p->line};
    **tail = field;
    *tail = &field->next;
    if (accept(p, '{')) return take_fields(p, field, '}', depth + 1);
    if (accept(p, '<')) return take_fields(p, field, '>', depth + 1);
    return take_scalar(p, &field->value);
}

static fv_status take_field(parser *p, const fv_text ***tail, int depth)
{
    fv_bytes name;
    FV_TRY(take_word(p, "a field's name", &name));
    if (!accept(p, ':') && peek(p) != '{' && peek(p) != '<' && peek(p) != '[')
        return expected(p, "a colon");
    if (!accept(p, '[')) return take_value(p, name, tail, depth);
    if (accept(p, ']')) return FV_OK;
    do {
        FV_TRY(take_value(p, name, tail, depth));
    } while (accept(p, ','));
    return accept(p, ']') ? FV_OK : expected(p, "a comma or a ']'");
}

static fv_status take_fields(parser *p, fv_text *message, int closing, int depth)
{
    if (depth > FV_TEXT_MAX_DEPTH)
        return fv_fail(p->err, FV_ERR_LIMIT,
                       "line %zu: braces nest past the limit of %d. Look for some that were never "
                       "closed.",
                       p->line, FV_TEXT_MAX_DEPTH);
    for (const fv_text **tail = &message->first; !accept(p, closing);) {
        FV_TRY(take_field(p, &tail, depth));
        if (!accept(p, ',')) accept(p, ';');
    }
    return FV_OK;
}

fv_status fv_text_parse(fv_bytes source, fv_region *memory, const fv_text **root, fv_error *err)
{
    parser p = {fv_bytes_without_bom(source), 1, memory, err};
    fv_text *message = fv_region_alloc(memory, 1, sizeof *message);
    *root = message;
    return message ? take_fields(&p, message, END, 0) : fv_fail_memory(err);
}

static const fv_text *find_from(const fv_text *field, fv_bytes name)
{
    while (field && !fv_bytes_equal(field->name, name)) field = field->next;
    return field;
}

const fv_text *fv_text_find(const fv_text *message, const char *name)
{
    return message ? find_from(message->first, fv_bytes_of(name)) : NULL;
}

const fv_text *fv_text_find_next(const fv_text *field)
{
    return find_from(field->next, field->name);
}

size_t fv_text_count(const fv_text *message, const char *name)
{
    size_t count = 0;
    for (const fv_text *at = fv_text_find(message, name); at; at = fv_text_find_next(at)) count++;
    return count;
}

fv_bytes fv_text_value(const fv_text *message, const char *name)
{
    const fv_text *field = fv_text_find(message, name);
    return field ? field->value : (fv_bytes){0};
}

static bool terminate(fv_bytes word, char text[LONGEST_NUMBER + 1])
{
    if (!word.size || word.size > LONGEST_NUMBER) return false;
    memcpy(text, word.data, word.size);
    text[word.size] = 0;
    return true;
}

bool fv_text_to_int(fv_bytes word, int64_t *value)
{
    char text[LONGEST_NUMBER + 1], *end;
    if (!terminate(word, text)) return false;
    errno = 0;
    *value = strtoll(text, &end, 0);
    return !errno && end == text + word.size;
}

bool fv_text_to_double(fv_bytes word, double *value)
{
    char text[LONGEST_NUMBER + 1], *end;
    if (!terminate(word, text)) return false;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return false;
    *value = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && end + ((*end | 0x20) == 'f') == text + word.size; /* "0.5f" is allowed */
}

/* By way of a double, as protobuf's own parser goes. */
bool fv_text_to_float(fv_bytes word, float *value)
{
    double wide;
    if (!fv_text_to_double(word, &wide)) return false;
    *value = (float)wide;
    return true;
}
