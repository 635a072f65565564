#include "features/detector.h"

const cli_choice cli_orb_scores[] = {
    {"harris", FV_ORB_SCORE_HARRIS}, {"fast", FV_ORB_SCORE_FAST}, {0}};

cli_detector cli_detector_defaults(void)
{
    cli_detector detector = {0};
    fv_orb_options_init(&detector.options, sizeof detector.options);
    return detector;
}

fv_status cli_detector_open(cli_detector *detector, fv_error *err)
{
    if (!detector->spread &&
        detector->options.fallback_threshold != cli_detector_defaults().options.fallback_threshold)
        return fv_fail(err, FV_ERR_ARGUMENT, "--fallback-threshold needs --spread.");
    detector->options.score = (fv_orb_score)detector->score;
    detector->options.spread = detector->spread;
    detector->options.hard_cap = detector->hard_cap;
    detector->options.unbiased = detector->unbiased;
    detector->options.keep_order = detector->keep_order;
    FV_TRY(cli_devices_open(&detector->device, &detector->devices, err));
    for (int i = 0; i < detector->devices.count; i++)
        FV_TRY(fv_orb_create(detector->devices.contexts[i], &detector->options, &detector->orbs[i],
                             err));
    detector->context = detector->devices.contexts[0];
    detector->orb = detector->orbs[0];
    return FV_OK;
}

void cli_detector_close(cli_detector *detector)
{
    for (int i = 0; i < detector->devices.count; i++) fv_orb_free(detector->orbs[i]);
    cli_devices_close(&detector->devices);
}

static json_t *describe_keypoint(const fv_feature *point)
{
    return json_pack("[oooooi]", cli_json_float(point->x), cli_json_float(point->y),
                     cli_json_float(point->size), cli_json_float(point->angle),
                     cli_json_float(point->response), point->octave);
}

static json_t *describe_descriptor(const uint8_t *bytes)
{
    static const char digits[] = "0123456789abcdef";
    char text[2 * FV_ORB_DESCRIPTOR_BYTES];
    for (int i = 0; i < FV_ORB_DESCRIPTOR_BYTES; i++) {
        text[2 * i] = digits[bytes[i] >> 4];
        text[2 * i + 1] = digits[bytes[i] & 15];
    }
    return json_stringn_nocheck(text, sizeof text);
}

json_t *cli_json_features(const fv_features *features)
{
    const uint8_t *rows = fv_features_descriptors(features);
    json_t *keypoints = json_array(), *descriptors = json_array();
    for (size_t i = 0; i < fv_features_count(features); i++) {
        cli_json_append(&keypoints, describe_keypoint(fv_features_keypoints(features) + i));
        if (rows)
            cli_json_append(&descriptors, describe_descriptor(rows + i * FV_ORB_DESCRIPTOR_BYTES));
    }
    return json_pack("{so so}", "keypoints", keypoints, "descriptors", descriptors);
}
