#include "openpose/heatmaps.h"

#include "core/output.h"
#include "media/picture/picture.h"
#include "openpose/path.h"

#include <stdlib.h>
#include <string.h>

enum { RUN = 4096 };

typedef struct maps {
    const op_settings *settings;
    const float *values;
    int32_t channels, parts;
    size_t height, width;
} maps;

static bool is_chosen(const maps *m, int32_t channel)
{
    if (channel == m->parts) return m->settings->heatmaps_add_bkg;
    return channel < m->parts ? m->settings->heatmaps_add_parts : m->settings->heatmaps_add_pafs;
}

static size_t count_chosen(const maps *m)
{
    size_t count = 0;
    for (int32_t channel = 0; channel < m->channels; channel++) count += is_chosen(m, channel);
    return count;
}

/* Some values of a channel, from its `first`, in the range of --heatmaps_scale. */
static void read_run(const maps *m, int32_t channel, size_t first, size_t count, float *to)
{
    static const struct {
        float least, factor, offset;
    } ranges[3][2] = {{{0, 2, -1}, {-1, 1, 0}},
                      {{0, 1, 0}, {-1, 0.5f, 0.5f}},
                      {{0, 255, 0}, {-1, 128.5f, 128.5f}}};
    const float *from = m->values + (size_t)channel * m->height * m->width + first;
    const int32_t mode = m->settings->heatmaps_scale, is_field = channel > m->parts;
    if (mode == 3) {
        memcpy(to, from, count * sizeof *to);
        return;
    }
    const float least = ranges[mode][is_field].least, factor = ranges[mode][is_field].factor,
                offset = ranges[mode][is_field].offset;
    for (size_t i = 0; i < count; i++) {
        const float above = from[i] > least ? from[i] : least;
        to[i] = (above < 1 ? above : 1) * factor + offset;
    }
    for (size_t i = 0; mode == 2 && i < count; i++) to[i] = (float)(int32_t)(to[i] + 0.5f);
}

static size_t run_length(size_t first, size_t end)
{
    return end - first < RUN ? end - first : RUN;
}

static void put_channel(const maps *m, int32_t channel, FILE *to)
{
    const size_t area = m->height * m->width;
    float run[RUN];
    for (size_t first = 0; first < area && !ferror(to); first += RUN) {
        read_run(m, channel, first, run_length(first, area), run);
        fwrite(run, sizeof *run, run_length(first, area), to);
    }
}

static void put_chosen(const maps *m, FILE *to)
{
    for (int32_t channel = 0; channel < m->channels; channel++)
        if (is_chosen(m, channel)) put_channel(m, channel, to);
}

static fv_status write_floats(const maps *m, const char *path, fv_error *err)
{
    fv_output file;
    FV_TRY(fv_output_open(&file, path, err));
    const float head[] = {3, (float)count_chosen(m), (float)m->height, (float)m->width};
    fwrite(head, sizeof head, 1, file.stream);
    put_chosen(m, file.stream);
    return fv_output_commit(&file, err);
}

/* The maps stand side by side. */
static fv_status write_picture(const maps *m, const char *path, fv_error *err)
{
    const size_t width = count_chosen(m) * m->width;
    uint8_t *const pixels = malloc(width * m->height + 1), *to = pixels;
    if (!pixels) return fv_fail_memory(err);
    float run[RUN];
    for (size_t y = 0; y < m->height; y++)
        for (int32_t channel = 0; channel < m->channels; channel++)
            for (size_t x = 0; is_chosen(m, channel) && x < m->width; x += RUN) {
                const size_t count = run_length(x, m->width);
                read_run(m, channel, y * m->width + x, count, run);
                for (size_t i = 0; i < count; i++) *to++ = (uint8_t)(run[i] < 255 ? run[i] : 255);
            }
    const fv_still still = {{.width = (int32_t)width,
                             .height = (int32_t)m->height,
                             .format = FV_PIXEL_GREY,
                             .planes = {pixels},
                             .row_strides = {(int64_t)width}},
                            OP_JPEG_QUALITY};
    const fv_status status = fv_still_write(&still, path, err);
    free(pixels);
    return status;
}

static maps maps_of(const op_settings *s, const op_findings *findings)
{
    const int32_t *dims = findings->pixels.map_dims;
    return (maps){s,
                  findings->pixels.maps,
                  dims[0],
                  fv_skeleton_describe(findings->own_skeleton)->part_count,
                  (size_t)dims[1],
                  (size_t)dims[2]};
}

void op_heatmaps_measure(const op_settings *s, const op_findings *findings, int32_t dims[3])
{
    const maps m = maps_of(s, findings);
    memcpy(dims, findings->pixels.map_dims, sizeof findings->pixels.map_dims);
    dims[0] = (int32_t)count_chosen(&m);
}

void op_heatmaps_put(const op_settings *s, const op_findings *findings, FILE *to)
{
    const maps m = maps_of(s, findings);
    put_chosen(&m, to);
}

void op_heatmaps_put_heat(const op_settings *s, const float *values, size_t count, FILE *to)
{
    put_channel(&(maps){s, values, .channels = 1, .parts = 1, .height = 1, .width = count}, 0, to);
}

fv_status op_heatmaps_write(const op_settings *s, const char *name, int view,
                            const op_findings *findings, fv_error *err)
{
    const maps m = maps_of(s, findings);
    op_path path;
    op_view_path(&path, s->write_heatmaps, name, OP_HEATMAPS_TAG, view, s->write_heatmaps_format);
    return (op_heatmaps_are_floats(s) ? write_floats : write_picture)(&m, path.text, err);
}
