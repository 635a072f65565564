/* The readers of protobuf, binary and text, and of FlatBuffers. Fixed examples follow the formats'
 * own documentation. */
#include "core/arith.h"
#include "formats/readers/flat.h"
#include "formats/readers/text.h"
#include "formats/readers/wire.h"
#include "support/support.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#define BYTES(literal) ((fv_bytes){literal, sizeof(literal) - 1})

/* A copy that ends at an unmapped page. */
static fv_bytes guarded(fv_bytes bytes, size_t size)
{
    return (fv_bytes){memcpy(fv_test_buffer(size), bytes.data, size), size};
}

static void release(fv_bytes copy)
{
    fv_test_buffer_free((void *)copy.data, copy.size);
}

static void wire_reads_each_kind_of_field(void **state)
{
    (void)state;
    bool damaged = false;
    const fv_wire message = {BYTES("\x08\x01\x08\x96\x01"
                                   "\x12\x07testing"
                                   "\x1a\x03\x08\x96\x01"
                                   "\x25\x00\x00\xc0\x3f"
                                   "\x32\x06\x03\x8e\x02\x9e\xa7\x05\x30\x07"
                                   "\x38\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
                             &damaged};
    assert_int_equal(fv_wire_int(message, 1, 0), 150);
    assert_true(fv_bytes_are(fv_wire_bytes(message, 2), "testing"));
    assert_int_equal(fv_wire_int(fv_wire_child(message, 3), 1, 0), 150);
    assert_true(fv_wire_float(message, 4, 0) == 1.5f);
    assert_int_equal(fv_wire_int(message, 5, 42), 42);
    int64_t listed[4] = {0};
    assert_int_equal(fv_wire_ints(message, 6, listed, 3), 4);
    assert_memory_equal(listed, ((int64_t[]){3, 270, 86942, 0}), sizeof listed);
    assert_true(fv_wire_int(message, 7, 0) == -2);
    assert_false(damaged);
    fv_wire_int(message, 2, 0);
    assert_true(damaged);
}

static size_t put_varint(char *out, uint64_t number)
{
    size_t size = 0;
    for (; number >= 0x80; number >>= 7) out[size++] = (char)(number | 0x80);
    out[size] = (char)number;
    return size + 1;
}

static void wire_gives_back_numbers_and_notices_every_cut(void **state)
{
    (void)state;
    enum { COUNT = 40 };
    fv_random random = fv_random_seeded(1);
    char whole[COUNT * 12];
    int64_t want[COUNT], got[COUNT];
    size_t ends[COUNT + 1] = {0};
    for (size_t i = 0; i < COUNT; i++) {
        want[i] = (int64_t)(fv_random_next(&random) >> fv_random_int(&random, 0, 63));
        const size_t start = ends[i] + put_varint(whole + ends[i], 100 << 3);
        ends[i + 1] = start + put_varint(whole + start, (uint64_t)want[i]);
    }
    for (size_t size = 1, complete = 0; size <= ends[COUNT]; size++) {
        complete += size == ends[complete + 1];
        bool damaged = false;
        const fv_wire message = {guarded((fv_bytes){whole, size}, size), &damaged};
        assert_int_equal(fv_wire_ints(message, 100, got, COUNT), complete);
        assert_memory_equal(got, want, complete * sizeof *got);
        assert_int_equal(damaged, size != ends[complete]);
        release(message.bytes);
    }
}

static void wire_uses_floats_in_place_only_when_they_are_in_one_piece(void **state)
{
    (void)state;
    bool damaged = false;
    const fv_bytes twice = BYTES("\x0a\x04\x00\x00\x80\x3f\x0a\x04\x00\x00\x00\x40");
    fv_wire_list list = {{{twice.data, 6}, &damaged}, 1, FV_WIRE_FIXED32};
    assert_ptr_equal(fv_wire_in_place(list).data, twice.data + 2);
    list.message.bytes = twice;
    assert_null(fv_wire_in_place(list).data);
    float both[2];
    assert_int_equal(fv_wire_read(list, both, sizeof *both, 2), 2);
    assert_true(both[0] == 1 && both[1] == 2 && !damaged);
}

static void flat_reads_a_table_and_notices_every_cut(void **state)
{
    (void)state;
    const fv_bytes whole = BYTES("\x10\0\0\0"                       /* to the root */
                                 "\x0a\0\x0c\0\x04\0\0\0\x08\0\0\0" /* its three fields' places */
                                 "\x0c\0\0\0\xfb\xff\xff\xff\x04\0\0\0" /* -5, absent, a vector */
                                 "\x02\0\0\0\x07\0\0\0\x09\0\0\0");
    for (size_t size = 1; size <= whole.size; size++) {
        bool damaged = false;
        const fv_flat_buffer buffer = {guarded(whole, size), &damaged};
        const fv_flat_table root = fv_flat_root(&buffer);
        const fv_flat_vector items = fv_flat_items(root, 2, 4);
        const int32_t got[] = {fv_flat_int(root, 0, 0), fv_flat_int(root, 1, 3),
                               fv_flat_int(root, 9, 4), fv_flat_int_at(items, 1)};
        assert_int_equal(damaged, size < whole.size);
        if (!damaged) assert_memory_equal(got, ((int32_t[]){-5, 3, 4, 9}), sizeof got);
        assert_int_equal(fv_flat_int_at(items, 2), 0);
        assert_true(damaged);
        release(buffer.bytes);
    }
}

static void text_is_the_same_whatever_lies_between_its_tokens(void **state)
{
    (void)state;
    static const char *const tokens[] = {
        "a", ":", "[", "1", ",", "-2", "]", "b", "{",   "c", ":", "'x\\'\\n'", "\"\\101\\x42#\"",
        ";", "d", ":", "<", ">", "}",  "a", ":", "0x10"};
    static const char *const gaps[] = {" ", "\t", "\n", "\r\n", "\r", "  # \"{ \xc3\xa9\n", "#\r"};
    fv_random random = fv_random_seeded(2);
    for (int round = 0; round < 200; round++) {
        char text[512];
        size_t size = (size_t)sprintf(text, "%s", round % 2 ? "\xef\xbb\xbf" : ""), line = 1;
        for (size_t i = 0; i < FV_COUNT_OF(tokens); i++) {
            const size_t gap = fv_random_next(&random) % FV_COUNT_OF(gaps);
            size += (size_t)sprintf(text + size, "%s%s", gaps[gap], tokens[i]);
            line += gap >= 2;
        }
        fv_error err;
        fv_region memory = {0};
        const fv_text *root;
        const fv_bytes source = guarded((fv_bytes){text, size}, size);
        FV_ASSERT_OK(fv_text_parse(source, &memory, &root, &err));
        assert_int_equal(fv_text_count(root, "a"), 3);
        const fv_text *second = fv_text_find_next(root->first), *third = fv_text_find_next(second);
        assert_true(fv_bytes_are(second->value, "-2") && fv_bytes_are(third->value, "0x10"));
        assert_int_equal(third->line, line);
        assert_true(fv_bytes_are(fv_text_value(fv_text_find(root, "b"), "c"), "x'\nAB#"));
        assert_null(fv_text_find(root, "d"));
        fv_region_free(&memory);
        release(source);
    }
}

static void text_that_is_cut_inside_a_message_says_so(void **state)
{
    (void)state;
    const fv_bytes whole = BYTES("layer { name: \"a\\x41\\\"\" dim: [1, 2] shape < n: 1.5 > }");
    for (size_t size = 1; size < whole.size; size++) {
        fv_error err;
        fv_region memory = {0};
        const fv_text *root;
        const fv_bytes source = guarded(whole, size);
        FV_ASSERT_FAILS(fv_text_parse(source, &memory, &root, &err), FV_ERR_FORMAT, "cut short");
        fv_region_free(&memory);
        release(source);
    }
}

static void text_nests_up_to_its_limit(void **state)
{
    (void)state;
    char text[3 * (FV_TEXT_MAX_DEPTH + 1)];
    for (size_t i = 0; i <= FV_TEXT_MAX_DEPTH; i++) {
        text[2 * i] = 'a';
        text[2 * i + 1] = '{';
        text[sizeof text - 1 - i] = '}';
    }
    fv_error err;
    fv_region memory = {0};
    const fv_text *root;
    FV_ASSERT_OK(fv_text_parse((fv_bytes){text + 2, sizeof text - 3}, &memory, &root, &err));
    FV_ASSERT_FAILS(fv_text_parse((fv_bytes){text, sizeof text}, &memory, &root, &err),
                    FV_ERR_LIMIT, "limit of 100");
    fv_region_free(&memory);
}

static void numbers_are_whole_words(void **state)
{
    (void)state;
    int64_t whole;
    float real;
    assert_true(fv_text_to_int(BYTES("-9223372036854775808"), &whole) && whole == INT64_MIN);
    assert_true(fv_text_to_int(BYTES("0x1F"), &whole) && whole == 31);
    assert_true(fv_text_to_float(BYTES("-1.25e-1f"), &real) && real == -0.125f);
    assert_false(fv_text_to_int(BYTES("9223372036854775808"), &whole));
    assert_false(fv_text_to_int(BYTES("1.5"), &whole) || fv_text_to_int(BYTES(""), &whole));
    assert_false(fv_text_to_float(BYTES("f"), &real) || fv_text_to_float(BYTES("1.5.2"), &real));
}

/* A program that embeds the library may have called setlocale. */
static void numbers_keep_their_point_in_a_locale_with_a_comma(void **state)
{
    (void)state;
    fv_test_use_decimal_commas();
    float real = 0;
    const float local = strtof("0,25", NULL);
    const bool read = fv_text_to_float(BYTES("0.25"), &real);
    setlocale(LC_NUMERIC, "C");
    assert_true(local == 0.25f && read && real == 0.25f);
}

FV_TEST_MAIN(cmocka_unit_test(wire_reads_each_kind_of_field),
             cmocka_unit_test(wire_gives_back_numbers_and_notices_every_cut),
             cmocka_unit_test(wire_uses_floats_in_place_only_when_they_are_in_one_piece),
             cmocka_unit_test(flat_reads_a_table_and_notices_every_cut),
             cmocka_unit_test(text_is_the_same_whatever_lies_between_its_tokens),
             cmocka_unit_test(text_that_is_cut_inside_a_message_says_so),
             cmocka_unit_test(text_nests_up_to_its_limit),
             cmocka_unit_test(numbers_are_whole_words),
             cmocka_unit_test(numbers_keep_their_point_in_a_locale_with_a_comma))
