/* foveal match: the features of two pictures, their matches, and the geometry between them. */
#include "claims.h"
#include "features/detector.h"
#include "features/export.h"
#include "features/fit.h"
#include "features/given.h"
#include "features/matcher.h"
#include "frames/depth.h"
#include "frames/film.h"
#include "interrupt.h"
#include "media/picture/picture.h"
#include "output.h"
#include "terminal.h"

#include <stdlib.h>

typedef struct pair {
    cli_detector detector;
    cli_matcher matcher;
    cli_fit fit;
    cli_words mask_paths;
    const char *json, *draw;
    bool show;
    int32_t bits;
    cli_export files;

    const char *const *paths;
    const fv_image *masks[2];
    fv_picture *pictures[2], *drawing;
    fv_features *features[2];
    fv_matches *matches;
    fv_point *from, *to;
    uint8_t *inliers; /* NULL without a fit */
} pair;

static fv_status claim_files(cli_call *call, pair *p, fv_error *err)
{
    FV_TRY(cli_check_json_name(p->json, err));
    if (call->operands.count != 2) return fv_fail(err, FV_ERR_ARGUMENT, "Name two pictures.");
    if (p->mask_paths.count > 2)
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "Give --mask once for both pictures, or once for each.");
    if (p->draw && !fv_picture_can_write(p->draw))
        return fv_fail(err, FV_ERR_ARGUMENT,
                       "--draw cannot write %s. End the name in .jpg or .png.", p->draw);
    p->paths = call->operands.items;
    for (size_t i = 0; i < 2; i++) {
        char name[FV_MAX_PATH];
        fv_input_name(p->paths[i], name, sizeof name);
        if (fv_input_kind(p->paths[i]) != FV_MEDIA_PICTURE)
            return fv_fail(err, FV_ERR_ARGUMENT, "%s is not a picture. Name two pictures.", name);
        FV_TRY(cli_claim_input(call, p->paths[i], err));
        p->masks[i] = p->masks[0];
        if (i < p->mask_paths.count)
            FV_TRY(cli_read_mask(call, p->mask_paths.items[i], &p->masks[i], err));
    }
    FV_TRY(cli_claim_output(call, p->json, "--json", err));
    FV_TRY(cli_claim_output(call, p->draw, "--draw", err));
    return cli_export_plan_file(call, &p->files, err);
}

static fv_status find_matches(pair *p, fv_error *err)
{
    for (int i = 0; i < 2; i++) {
        fv_depth depth = {.bits = p->bits};
        FV_TRY(fv_picture_read_deep(p->paths[i], &depth, &p->pictures[i], err));
        if (!p->detector.device.quiet) cli_note_if_dark(p->paths[i], depth);
    }
    FV_TRY(cli_detector_open(&p->detector, err));
    for (int i = 0; i < 2; i++) {
        p->features[i] = fv_features_create();
        if (!p->features[i]) return fv_fail_memory(err);
        if (!fv_orb_extract(p->detector.orb, &p->pictures[i]->image, p->masks[i], p->features[i],
                            err))
            continue;
        fv_error_prefix(err, "%s", p->paths[i]);
        return err->status;
    }
    p->matches = fv_matches_create();
    if (!p->matches) return fv_fail_memory(err);
    const fv_descriptors query = fv_descriptors_of(p->features[0]);
    const fv_descriptors train = fv_descriptors_of(p->features[1]);
    return fv_match_descriptors(p->detector.context, &query, &train, &p->matcher.options,
                                p->matches, err);
}

static fv_point position(const fv_features *features, int32_t index)
{
    const fv_feature *point = fv_features_keypoints(features) + index;
    return (fv_point){point->x, point->y};
}

static fv_status find_geometry(cli_call *call, pair *p, fv_error *err)
{
    const size_t count = fv_matches_count(p->matches);
    const fv_match *matches = fv_matches_list(p->matches);
    p->from = fv_region_alloc(&call->memory, 2 * count + 1, sizeof *p->from);
    if (!p->from) return fv_fail_memory(err);
    p->to = p->from + count;
    for (size_t i = 0; i < count; i++) {
        p->from[i] = position(p->features[0], matches[i].query);
        p->to[i] = position(p->features[1], matches[i].train);
    }
    if (!p->fit.kind) return FV_OK;
    p->inliers = fv_region_alloc(&call->memory, count + 1, 1);
    if (!p->inliers) return fv_fail_memory(err);
    return cli_fit_run(&p->fit, p->from, p->to, count, p->inliers, err);
}

static fv_status export_inliers(cli_call *call, const pair *p, fv_error *err)
{
    const size_t count = fv_matches_count(p->matches);
    fv_match *kept = fv_region_alloc(&call->memory, count + 1, sizeof *kept), *end = kept;
    if (!kept) return fv_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!p->inliers || p->inliers[i]) *end++ = fv_matches_list(p->matches)[i];
    return cli_export_matches(&p->files, p->paths, p->features, kept, (size_t)(end - kept), err);
}

static json_t *describe_picture(const pair *p, int i)
{
    const fv_image *image = &p->pictures[i]->image;
    return cli_json_merge(json_pack("{so si si}", "source", cli_json_text(p->paths[i]), "width",
                                    image->width, "height", image->height),
                          cli_json_features(p->features[i]));
}

static fv_status write_json(const pair *p, fv_error *err)
{
    const size_t count = fv_matches_count(p->matches);
    const fv_match *matches = fv_matches_list(p->matches);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        cli_json_append(
            &list, json_pack("[iii]", matches[i].query, matches[i].train, matches[i].distance));
    json_t *record = json_pack("{s[oo] so}", "images", describe_picture(p, 0),
                               describe_picture(p, 1), "matches", list);
    if (p->inliers) record = cli_json_merge(record, cli_fit_describe(&p->fit, p->inliers, count));
    char *line = cli_json_line(record);
    const fv_status status = line ? cli_output_save(p->json, line, err) : fv_fail_memory(err);
    free(line);
    return status;
}

static fv_status draw(pair *p, fv_error *err)
{
    const fv_image images[] = {p->pictures[0]->image, p->pictures[1]->image};
    FV_TRY(fv_picture_of_matches(images, p->from, p->to, p->inliers, fv_matches_count(p->matches),
                                 &p->drawing, err));
    if (p->draw) FV_TRY(fv_picture_write(p->drawing, p->draw, err));
    cli_film window = {.title = p->show ? "foveal" : NULL};
    fv_status status = cli_film_add(&window, p->drawing, 0, err);
    if (status == FV_OK) status = cli_film_finish(&window, true, err);
    cli_film_free(&window);
    return status;
}

static void print_summary(const pair *p)
{
    for (int i = 0; i < 2; i++) {
        const size_t count = fv_features_count(p->features[i]);
        printf("%s: %zu feature%s\n", cli_printable(p->paths[i]).text, count, cli_plural(count));
    }
    const size_t count = fv_matches_count(p->matches);
    printf("%zu match%s\n", count, count == 1 ? "" : "es");
    if (p->inliers) cli_fit_print(&p->fit);
}

static fv_status match_pair(cli_call *call, pair *p, fv_error *err)
{
    FV_TRY(cli_matcher_plan(&p->matcher, p->detector.options.wta_k, err));
    FV_TRY(cli_fit_plan(&p->fit, err));
    FV_TRY(claim_files(call, p, err));
    FV_TRY(find_matches(p, err));
    FV_TRY(find_geometry(call, p, err));
    cli_catch_interrupts();
    if (p->files.path) FV_TRY(export_inliers(call, p, err));
    if (p->json) FV_TRY(write_json(p, err));
    if (p->draw || p->show) return draw(p, err);
    if (!p->files.path && !p->json) print_summary(p);
    return FV_OK;
}

static fv_status run_match(cli_call *call, fv_error *err)
{
    pair p = {.detector = cli_detector_defaults(),
              .matcher = cli_matcher_defaults(),
              .fit = cli_fit_defaults()};
    const cli_flag flags[] = {
        {"json", "FILE|-", "write features, matches and geometry as one JSON object",
         .text = &p.json},
        {"export", "FILE",
         "save the matches (with --fit, the inliers) as .npz, as .yml, .xml or .json for OpenCV, "
         "or as .txt for COLMAP",
         .text = &p.files.path},
        {"draw", "FILE", "draw the matches side by side; outliers are red", .text = &p.draw},
        {"show", NULL, "draw them in a window", .on = &p.show},
        CLI_BITS_FLAG(&p.bits),
        CLI_MATCHER_FLAGS(&p.matcher),
        CLI_FIT_FLAGS(&p.fit),
        {"mask", "FILE",
         "a picture or .npy, not zero where points may be; give it twice if B has another",
         .list = &p.mask_paths},
        CLI_DETECTOR_FLAGS(&p.detector),
        {0}};
    cli_parse(call, flags);
    const fv_status status = match_pair(call, &p, err);
    for (int i = 0; i < 2; i++) {
        fv_features_free(p.features[i]);
        fv_picture_free(p.pictures[i]);
    }
    fv_picture_free(p.drawing);
    fv_matches_free(p.matches);
    cli_detector_close(&p.detector);
    return status;
}

const cli_command cli_match_command = {
    .name = "match",
    .summary = "match the features of two pictures, and find their geometry",
    .usage = "foveal match A B [--fit homography|essential] [--json FILE|-] [--export FILE] "
             "[--draw FILE]",
    .details =
        "Finds ORB features in both pictures and looks for A's among B's. With none of "
        "--ratio,\n--cross-check, --k and --radius, it takes --ratio 0.8. With no output, it "
        "prints a summary.\n\n"
        "  foveal match a.jpg b.jpg --fit homography --draw matches.jpg\n"
        "  foveal match a.jpg b.jpg --fit essential --intrinsics 525,525,319.5,239.5\n"
        "  foveal match left.png right.png --stereo --cross-check --export matches.npz",
    .run = run_match};
