"""The constants and structs of include/foveal. A test holds this file to the compiler."""

from ctypes import (
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)

ABI_VERSION = 1
MAX_RANK = 8
MAX_IMAGE_PIXELS = 1 << 28
ORB_DESCRIPTOR_BYTES = 32
PIXEL_GREY16 = 9

MEMORY_HOST, MEMORY_PINNED, MEMORY_DEVICE = range(3)
DEVICES = {"auto": 0, "cpu": 1, "cuda": 2}
CPU_LEVELS = {"best": 0, "portable": 1, "avx2": 2, "avx512": 3, "neon": 4}
PRECISIONS = {"auto": 0, "float32": 1, "float16": 2, "bf16": 3}
PIXELS = {"grey": 1, "rgb": 2, "bgr": 3, "rgba": 4, "bgra": 5, "nv12": 6, "i420": 7, "yuyv": 8}
YUV_MATRICES = {"bt601": 0, "bt709": 1, "bt2020": 2}
SKELETONS = {"native": 0, "body25": 1, "coco17": 2, "coco18": 3, "mpi15": 4, "blazepose33": 5}
PART_SETS = {"body": 0, "face": 1, "left_hand": 2, "right_hand": 3}
LOCATORS = {"body": 0, "search": 1, "given": 2, "history": 3}
SUBJECT_EVERYONE, SUBJECT_BY_ID, SUBJECT_LARGEST, SUBJECT_AT_POINT = range(4)
ORB_SCORES = {"harris": 0, "fast": 1}
MATCH_NORMS = {"hamming": 0, "hamming2": 1}
MATCH_ANYWHERE, MATCH_WINDOW, MATCH_STEREO = range(3)
EXPORT_FORMATS = {"yaml": 1, "xml": 2, "json": 3, "colmap": 4}
DTYPES = {
    "float32": 1,
    "float16": 2,
    "float64": 3,
    "int8": 4,
    "uint8": 5,
    "int16": 6,
    "uint16": 7,
    "int32": 8,
    "uint32": 9,
    "int64": 10,
    "uint64": 11,
    "bool": 12,
}

enum = c_int32


class fv_error(Structure):
    _fields_ = [("status", enum), ("message", c_char * 2044)]


class fv_context_options(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("device", enum),
        ("cuda_index", c_int32),
        ("threads", c_int32),
        ("cpu_level", enum),
        ("reserved", c_uint32),
        ("memory_limit", c_uint64),
    ]


class fv_image(Structure):
    _fields_ = [
        ("width", c_int32),
        ("height", c_int32),
        ("format", enum),
        ("memory", enum),
        ("planes", c_void_p * 3),
        ("row_strides", c_int64 * 3),
        ("pixel_stride", c_int64),
        ("channel_stride", c_int64),
        ("yuv_matrix", enum),
        ("yuv_range", enum),
        ("time", c_double),
        ("stream", c_void_p),
        ("sample_bits", c_int32),
        ("reserved", c_uint32 * 7),
    ]


class fv_skeleton_info(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("part_count", c_int32),
        ("limb_count", c_int32),
        ("part_names", POINTER(c_char_p)),
        ("limbs", POINTER(c_uint8)),
        ("colours", POINTER(c_uint8)),
    ]


class fv_pose_options(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("precision", enum),
        ("weights", c_char_p),
        ("skeleton", enum),
        ("max_people", c_int32),
        ("tiles", c_int32),
        ("net_width", c_int32),
        ("net_height", c_int32),
        ("net_dynamic", c_float),
        ("maximize_positives", c_int32),
        ("keep_maps", c_int32),
        ("keep_candidates", c_int32),
        ("scales", c_int32),
        ("scale_gap", c_float),
        ("upsampling", c_float),
        ("threshold", c_float),
        ("keep_masks", c_int32),
        ("keep_world", c_int32),
        ("detector", c_void_p),
        ("hand_model", c_char_p),
        ("face_model", c_char_p),
        ("hand_locator", enum),
        ("face_locator", enum),
        ("hand_net_side", c_int32),
        ("face_net_side", c_int32),
        ("hand_scales", c_int32),
        ("hand_scale_range", c_float),
        ("batch", c_int32),
        ("reserved", c_uint32),
    ]


class fv_square(Structure):
    _fields_ = [("x", c_float), ("y", c_float), ("side", c_float)]


class fv_pose_given(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("threshold", c_float),
        ("faces", c_void_p),
        ("hands", c_void_p),
        ("face_count", c_size_t),
        ("hand_pair_count", c_size_t),
        ("bodies", c_void_p),
        ("maps", c_void_p),
        ("map_channels", c_int32),
        ("map_height", c_int32),
        ("map_width", c_int32),
        ("reserved", c_uint32),
    ]


class fv_orb_options(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("features", c_int32),
        ("scale_factor", c_float),
        ("levels", c_int32),
        ("edge_threshold", c_int32),
        ("first_level", c_int32),
        ("wta_k", c_int32),
        ("score", enum),
        ("patch_size", c_int32),
        ("fast_threshold", c_int32),
        ("spread", c_int32),
        ("fallback_threshold", c_int32),
        ("hard_cap", c_int32),
        ("unbiased", c_int32),
        ("keep_order", c_int32),
    ]


class fv_feature_buffers(Structure):
    _fields_ = [
        ("keypoints", c_void_p),
        ("descriptors", c_void_p),
        ("count", c_void_p),
        ("capacity", c_size_t),
    ]


class fv_descriptors(Structure):
    _fields_ = [
        ("rows", c_void_p),
        ("count", c_size_t),
        ("positions", c_void_p),
        ("position_stride", c_size_t),
        ("written", c_void_p),
        ("stream", c_void_p),
        ("memory", enum),
        ("reserved", c_uint32 * 7),
    ]


class fv_match_options(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("norm", enum),
        ("k", c_int32),
        ("max_distance", c_int32),
        ("ratio", c_double),
        ("cross_check", c_int32),
        ("region", enum),
        ("window_radius", c_float),
        ("row_tolerance", c_float),
        ("min_disparity", c_float),
        ("max_disparity", c_float),
        ("mask", c_void_p),
        ("mask_stride", c_size_t),
    ]


class fv_export_image(Structure):
    _fields_ = [
        ("keypoints", c_void_p),
        ("descriptors", c_void_p),
        ("count", c_size_t),
        ("name", c_char_p),
        ("reserved", c_uint32 * 8),
    ]


class fv_tensor(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("dtype", enum),
        ("rank", c_int32),
        ("dims", c_int64 * MAX_RANK),
        ("data", c_void_p),
        ("stream", c_void_p),
        ("memory", enum),
        ("reserved", c_uint32 * 7),
    ]


class fv_session_options(Structure):
    _fields_ = [("size", c_uint32), ("precision", enum), ("weights", c_char_p)]


class fv_request(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("output_memory", enum),
        ("feeds", POINTER(fv_tensor)),
        ("feed_count", c_size_t),
        ("fetches", POINTER(c_char_p)),
        ("fetch_count", c_size_t),
        ("targets", POINTER(c_char_p)),
        ("target_count", c_size_t),
    ]


class fv_setting(Structure):
    _fields_ = [("key", c_char_p), ("value", c_char_p)]


class fv_segment_options(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("precision", enum),
        ("threshold", c_float),
        ("min_size", c_int32),
        ("max_size", c_int32),
        ("max_instances", c_int32),
        ("boxes_only", c_int32),
        ("is_config", c_int32),
        ("settings", POINTER(fv_setting)),
        ("setting_count", c_size_t),
        ("names", POINTER(c_char_p)),
        ("name_count", c_size_t),
    ]


class fv_segmenter_info(Structure):
    _fields_ = [
        ("family", c_char_p),
        ("report", c_char_p),
        ("label_count", c_int32),
        ("mask_side", c_int32),
        ("keypoint_count", c_int32),
        ("threshold", c_float),
        ("box_extra", c_float),
        ("keypoint_offset", c_float),
        ("names", POINTER(c_char_p)),
        ("categories", POINTER(c_int32)),
    ]


class fv_instance(Structure):
    _fields_ = [
        ("box", c_float * 4),
        ("score", c_float),
        ("label", c_int32),
        ("reserved", c_uint32 * 2),
    ]


class fv_fit_options(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("threshold", c_float),
        ("confidence", c_float),
        ("max_iterations", c_int32),
        ("seed", c_uint64),
    ]


class fv_pinhole(Structure):
    _fields_ = [("fx", c_double), ("fy", c_double), ("cx", c_double), ("cy", c_double)]


class fv_motion(Structure):
    _fields_ = [
        ("essential", c_double * 9),
        ("rotation", c_double * 9),
        ("translation", c_double * 3),
    ]


class fv_follower_options(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("patience", c_float),
        ("subject", enum),
        ("subject_id", c_int32),
        ("subject_x", c_float),
        ("subject_y", c_float),
    ]


class fv_smoother_options(Structure):
    _fields_ = [("size", c_uint32), ("window", c_float), ("live", c_int32)]


class fv_rig_options(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("min_score", c_float),
        ("min_views", c_int32),
        ("patience", c_float),
    ]


class fv_flow_options(Structure):
    _fields_ = [
        ("size", c_uint32),
        ("window", c_int32),
        ("max_level", c_int32),
        ("iterations", c_int32),
        ("epsilon", c_float),
        ("min_eigenvalue", c_float),
        ("use_guess", c_int32),
    ]
