/* Angles and descriptors. Only the pixels that some descriptor can reach are smoothed. */
#include "orb/cpu/work.h"

#include <string.h>

typedef struct finishing {
    const fv_orb_work *work;
    const fv_orb_site *sites;
    size_t count;
    fv_orb_site *measured;
    uint8_t *descriptors;
    fv_orb_pattern pattern;
} finishing;

static void make_pattern(fv_orb_pattern *pattern)
{
    const fv_orb_tables *tables = pattern->tables;
    const int32_t groups = tables->k == 2 ? 256 : 128;
    for (int32_t member = 0; member < tables->k; member++) {
        for (int32_t group = 0; group < groups; group++) {
            const int8_t *point = tables->points[group * tables->k + member];
            pattern->x[member * groups + group] = point[0];
            pattern->y[member * groups + group] = point[1];
        }
    }
    if (tables->radius > FV_ORB_SMALL_RADIUS) return;
    for (int32_t v = 0; v <= tables->radius; v++) {
        for (int32_t u = -tables->disc[v]; u <= tables->disc[v]; u++) {
            pattern->u[v][tables->radius + u] = (int8_t)u;
            pattern->v[v][tables->radius + u] = (int8_t)v;
        }
    }
}

/* The margins serve only the sites that lie in their level. */
static bool is_inside(const fv_orb_work *work, const fv_orb_site *site)
{
    const fv_orb_plane *image = &work->levels[site->level].image;
    return site->x >= 0 && site->x < image->width && site->y >= 0 && site->y < image->height;
}

static void mark_patch(const fv_orb_level_work *own, const fv_orb_site *site, int32_t reach)
{
    const uint32_t left = fv_max(site->x - reach, 0), top = fv_max(site->y - reach, 0);
    const uint32_t right = fv_min(site->x + reach, own->image.width - 1);
    const uint32_t bottom = fv_min(site->y + reach, own->image.height - 1);
    for (uint32_t band = top / FV_ORB_STRIP_ROWS; band <= bottom / FV_ORB_STRIP_ROWS; band++) {
        const int64_t start = band * FV_ORB_STRIP_ROWS;
        const uint64_t rows =
            UINT64_MAX << fv_max(top - start, 0) & UINT64_MAX >> fv_max(start + 63 - bottom, 0);
        uint64_t *needed = own->needed + band * own->strips;
        for (uint32_t strip = left / FV_ORB_STRIP; strip <= right / FV_ORB_STRIP; strip++)
            needed[strip] |= rows;
    }
}

static void smooth_band(const void *opaque, int64_t band, int worker)
{
    (void)worker;
    const fv_orb_work *work = opaque;
    const fv_orb_level_work *own = work->levels;
    for (; band >= own->strip_bands; own++) band -= own->strip_bands;
    for (int32_t strip = 0; strip < own->strips; strip++) {
        for (uint64_t rows = own->needed[band * own->strips + strip]; rows;) {
            const uint64_t rest = rows & (rows + (rows & -rows)); /* without the lowest run */
            const int first = __builtin_ctzll(rows), end = 64 - __builtin_clzll(rows ^ rest);
            work->kernels->smooth(&own->image, &own->smoothed, strip * FV_ORB_STRIP,
                                  band * FV_ORB_STRIP_ROWS + first, end - first,
                                  work->orb->options.spread);
            rows = rest;
        }
    }
}

static void smooth_near(const fv_orb_work *work, const fv_orb_site *sites, size_t count)
{
    const fv_orb_level_work *levels = work->levels, *end = levels + work->count;
    int64_t bands = 0;
    for (const fv_orb_level_work *own = levels; own < end; own++) {
        if (own->needed)
            memset(own->needed, 0, sizeof *own->needed * own->strips * own->strip_bands);
        bands += own->strip_bands;
    }
    for (const fv_orb_site *site = sites; site < sites + count; site++)
        if (is_inside(work, site)) mark_patch(&levels[site->level], site, work->orb->tables.reach);
    fv_parallel_for(work->threads, bands, smooth_band, work);
    for (const fv_orb_level_work *own = levels; own < end; own++)
        fv_orb_fill_margin(own, &own->smoothed);
}

static void finish_chunk(const void *opaque, int64_t chunk, int worker)
{
    (void)worker;
    const finishing *f = opaque;
    const fv_orb_work *work = f->work;
    const size_t end = fv_min((chunk + 1) * FV_ORB_CHUNK, f->count);
    for (size_t first = chunk * FV_ORB_CHUNK, run; first < end; first += run) {
        const fv_orb_site *sites = f->sites + first;
        const fv_orb_level_work *own = &work->levels[sites->level];
        const bool inside = is_inside(work, sites);
        for (run = 1; inside && first + run < end; run++)
            if (sites[run].level != sites->level || !is_inside(work, &sites[run])) break;
        if (f->measured)
            work->kernels->measure_angles(&f->pattern, &own->image, f->measured + first, run);
        if (!f->descriptors) continue;
        uint8_t *descriptors = f->descriptors + first * FV_ORB_DESCRIPTOR_BYTES;
        if (inside)
            work->kernels->describe(&f->pattern, &own->smoothed, sites, run, descriptors);
        else
            fv_orb_describe_slowly(work->orb, &own->image, sites, descriptors);
    }
}

void fv_orb_finish_sites(const fv_orb_work *work, const fv_orb_site *sites, size_t count,
                         fv_orb_site *measured, uint8_t *descriptors)
{
    if (!count) return;
    finishing f = {work, sites, count, measured, descriptors, .pattern.tables = &work->orb->tables};
    make_pattern(&f.pattern);
    if (descriptors) smooth_near(work, sites, count);
    fv_parallel_for(work->threads, fv_ceil_div(count, FV_ORB_CHUNK), finish_chunk, &f);
}
