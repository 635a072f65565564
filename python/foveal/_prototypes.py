"""The functions of include/foveal. A test holds this file to the compiler."""

from ctypes import POINTER, c_char_p, c_float, c_int32, c_size_t, c_void_p
from typing import Any

from ._abi import (
    enum,
    fv_context_options,
    fv_descriptors,
    fv_error,
    fv_export_image,
    fv_feature_buffers,
    fv_fit_options,
    fv_flow_options,
    fv_image,
    fv_match_options,
    fv_motion,
    fv_orb_options,
    fv_pinhole,
    fv_pose_options,
    fv_request,
    fv_session_options,
    fv_skeleton_info,
    fv_tensor,
)

handle = c_void_p
out = POINTER(handle)
err = POINTER(fv_error)
pairs = c_void_p, c_void_p, c_size_t
inliers = c_void_p, POINTER(c_size_t)
text = POINTER(c_char_p)
image = POINTER(fv_image)
images_and_masks = image, POINTER(image), c_size_t
matching = POINTER(fv_descriptors), POINTER(fv_descriptors), POINTER(fv_match_options)

# Each function's result, then its parameters. These may take long, so they release the GIL.
SLOW_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "fv_context_create": (enum, POINTER(fv_context_options), out, err),
    "fv_context_free": (None, handle),
    "fv_context_copy": (enum, handle, c_void_p, c_void_p, c_size_t, c_void_p, err),
    "fv_fit_homography": (enum, *pairs, POINTER(fv_fit_options), c_void_p, *inliers, err),
    "fv_fit_motion": (
        *(enum, *pairs, POINTER(fv_pinhole), POINTER(fv_fit_options)),
        *(POINTER(fv_motion), *inliers, err),
    ),
    "fv_flow_track": (
        *(enum, handle, image, image, c_void_p, c_size_t),
        *(POINTER(fv_flow_options), c_void_p, c_void_p, c_void_p, err),
    ),
    "fv_context_alloc": (enum, handle, enum, c_size_t, out, err),
    "fv_context_release": (None, handle, enum, c_void_p),
    "fv_orb_extract": (enum, handle, image, image, handle, err),
    "fv_orb_detect": (enum, handle, image, image, handle, err),
    "fv_orb_describe": (enum, handle, image, c_void_p, c_size_t, handle, err),
    "fv_orb_enqueue": (enum, handle, *images_and_masks, POINTER(fv_feature_buffers), c_void_p, err),
    "fv_match_descriptors": (enum, handle, *matching, handle, err),
    "fv_export_features": (enum, enum, POINTER(fv_export_image), text, err),
    "fv_export_matches": (enum, enum, POINTER(fv_export_image), c_void_p, c_size_t, text, err),
    "fv_job_wait": (enum, handle, err),
    "fv_job_free": (None, handle),
    "fv_pose_open": (enum, handle, c_char_p, POINTER(fv_pose_options), out, err),
    "fv_pose_free": (None, handle),
    "fv_pose_detect": (enum, handle, image, handle, err),
    "fv_pose_tracker_next": (enum, handle, image, handle, err),
    "fv_session_open": (enum, handle, c_char_p, POINTER(fv_session_options), out, err),
    "fv_session_free": (None, handle),
    "fv_session_run": (enum, handle, POINTER(fv_request), handle, err),
    "fv_session_save": (enum, handle, c_char_p, err),
    "fv_session_build": (enum, handle, handle, POINTER(fv_session_options), out, err),
    "fv_outputs_free": (None, handle),
}

# These keep it: taking it back from a busy Python thread costs 5 ms.
QUICK_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "fv_version": (c_char_p,),
    "fv_build_info": (c_char_p,),
    "fv_context_options_init": (None, POINTER(fv_context_options), c_size_t),
    "fv_context_device": (enum, handle),
    "fv_context_description": (c_char_p, handle),
    "fv_context_fallback_reason": (c_char_p, handle),
    "fv_fit_options_init": (None, POINTER(fv_fit_options), c_size_t),
    "fv_flow_options_init": (None, POINTER(fv_flow_options), c_size_t),
    "fv_job_poll": (c_int32, handle),
    "fv_job_cancel": (None, handle),
    "fv_orb_options_init": (None, POINTER(fv_orb_options), c_size_t),
    "fv_orb_create": (enum, handle, POINTER(fv_orb_options), out, err),
    "fv_orb_free": (None, handle),
    "fv_orb_submit": (enum, handle, *images_and_masks, out, out, err),
    "fv_features_create": (handle,),
    "fv_features_free": (None, handle),
    "fv_features_count": (c_size_t, handle),
    "fv_features_keypoints": (c_void_p, handle),
    "fv_features_descriptors": (c_void_p, handle),
    "fv_match_options_init": (None, POINTER(fv_match_options), c_size_t),
    "fv_match_submit": (enum, handle, *matching, handle, out, err),
    "fv_matches_create": (handle,),
    "fv_matches_free": (None, handle),
    "fv_matches_count": (c_size_t, handle),
    "fv_matches_list": (c_void_p, handle),
    "fv_export_free": (None, c_char_p),
    "fv_skeleton_describe": (POINTER(fv_skeleton_info), enum),
    "fv_pose_options_init": (None, POINTER(fv_pose_options), c_size_t),
    "fv_pose_skeleton": (enum, handle),
    "fv_pose_submit": (enum, handle, image, c_size_t, out, out, err),
    "fv_pose_tracker_create": (enum, handle, out, err),
    "fv_pose_tracker_free": (None, handle),
    "fv_people_create": (handle,),
    "fv_people_free": (None, handle),
    "fv_people_count": (c_size_t, handle),
    "fv_people_skeleton": (enum, handle),
    "fv_people_score": (c_float, handle, c_size_t),
    "fv_people_keypoints": (c_void_p, handle, c_size_t),
    "fv_people_maps": (c_void_p, handle, POINTER(c_int32)),
    "fv_session_options_init": (None, POINTER(fv_session_options), c_size_t),
    "fv_session_has_loops": (c_int32, handle),
    "fv_session_input": (POINTER(fv_tensor), handle, c_size_t),
    "fv_session_output": (POINTER(fv_tensor), handle, c_size_t),
    "fv_session_submit": (enum, handle, POINTER(fv_request), handle, out, err),
    "fv_builder_create": (handle,),
    "fv_builder_free": (None, handle),
    "fv_builder_input": (enum, handle, POINTER(fv_tensor), err),
    "fv_builder_constant": (enum, handle, POINTER(fv_tensor), err),
    "fv_builder_node": (
        enum,
        handle,
        c_char_p,
        c_char_p,
        POINTER(c_char_p),
        c_size_t,
        c_char_p,
        err,
    ),
    "fv_outputs_create": (handle,),
    "fv_outputs_count": (c_size_t, handle),
    "fv_outputs_get": (POINTER(fv_tensor), handle, c_size_t),
}
