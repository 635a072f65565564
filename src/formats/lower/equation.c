#include "formats/lower/equation.h"

enum { CAPITALS = FV_MAX_RANK, SMALL_LETTERS = CAPITALS + 26, LABELS = SMALL_LETTERS + 26 };

fv_labels fv_labels_of(const fv_einsum_term *x)
{
    fv_labels set = 0;
    for (int32_t axis = 0; axis < x->rank; axis++) set |= (fv_labels)1 << x->labels[axis];
    return set;
}

bool fv_term_append(fv_einsum_term *x, int32_t label)
{
    if (x->rank == FV_MAX_RANK) return false;
    x->labels[x->rank++] = label;
    return true;
}

int32_t fv_term_append_among(fv_einsum_term *to, const fv_einsum_term *from, fv_labels set)
{
    const int32_t before = to->rank;
    for (int32_t axis = 0; axis < from->rank; axis++)
        if (set >> from->labels[axis] & 1 && !fv_term_append(to, from->labels[axis])) return -1;
    return to->rank - before;
}

/* Reads labels up to a comma, an arrow or the end. An ellipsis stands for what `rank` leaves over,
 * or with a negative rank for the labels in `dots`. */
static bool read_term(fv_bytes *text, int32_t rank, fv_labels dots, fv_einsum_term *x)
{
    int32_t letters[FV_MAX_RANK], count = 0, ellipsis = -1;
    for (; text->size && *text->data != ',' && *text->data != '-'; text->data++, text->size--) {
        const char c = *text->data;
        if (c == '.' && ellipsis < 0 && text->size >= 3 && !memcmp(text->data, "...", 3)) {
            ellipsis = count;
            text->data += 2;
            text->size -= 2;
        } else if ((c | 0x20) >= 'a' && (c | 0x20) <= 'z' && count < FV_MAX_RANK) {
            letters[count++] = c >= 'a' ? SMALL_LETTERS + c - 'a' : CAPITALS + c - 'A';
        } else if (c != ' ') {
            return false;
        }
    }
    const int32_t spare = rank < 0 ? __builtin_popcountll(dots) : rank - count;
    if (ellipsis < 0 ? rank >= 0 && spare : spare < 0 || (rank < 0 && x->value != FV_NO_VALUE))
        return false;
    for (int32_t i = 0; i <= count; i++) {
        for (int32_t dot = 0; i == ellipsis && dot < spare; dot++)
            if (!fv_term_append(x, CAPITALS - spare + dot)) return false;
        if (i < count && !fv_term_append(x, letters[i])) return false;
    }
    return true;
}

static bool skip(fv_bytes *text, const char *word)
{
    const size_t length = strlen(word);
    if (text->size < length || memcmp(text->data, word, length) != 0) return false;
    *text = (fv_bytes){text->data + length, text->size - length};
    return true;
}

bool fv_equation_read(const fv_file_node *node, fv_bytes text, fv_einsum_term *operands,
                      fv_einsum_term *result)
{
    const fv_labels dots = ((fv_labels)1 << CAPITALS) - 1;
    fv_labels seen = 0, repeated = 0;
    for (int32_t i = 0; i < node->input_count; i++) {
        fv_einsum_term *x = &operands[i];
        *x = (fv_einsum_term){.value = node->inputs[i]};
        if ((i && !skip(&text, ",")) || !read_term(&text, fv_node_rank(node, x->value), 0, x))
            return false;
        for (int32_t axis = 0; axis < x->rank; axis++) {
            repeated |= seen & (fv_labels)1 << x->labels[axis];
            seen |= (fv_labels)1 << x->labels[axis];
        }
    }
    *result = (fv_einsum_term){.value = FV_NO_VALUE};
    if (skip(&text, "->"))
        return read_term(&text, -1, seen & dots, result) && !text.size &&
               !(fv_labels_of(result) & ~seen) &&
               __builtin_popcountll(fv_labels_of(result)) == result->rank;
    for (int32_t label = 0; label < LABELS; label++)
        if ((seen & (dots | ~repeated)) >> label & 1 && !fv_term_append(result, label))
            return false;
    return !text.size;
}

int32_t fv_equation_letters_after_batch(fv_bytes text)
{
    fv_einsum_term letters = {.value = FV_NO_VALUE};
    if (!skip(&text, "...") || !read_term(&text, -1, 0, &letters)) return 0;
    while (text.size && *text.data != '.' && *text.data != '-')
        text = (fv_bytes){text.data + 1, text.size - 1};
    return !text.size || skip(&text, "->...") ? letters.rank : 0;
}
