/* Lets the tree link before these exist. */
#pragma weak fv_graph_load
#pragma weak fv_graph_free
#pragma weak fv_context_retain
#pragma weak fv_context_free
#pragma weak fv_context_precision
#pragma weak fv_workspace_borrow
#pragma weak fv_workspace_give_back
#pragma weak fv_workspace_check
#pragma weak fv_frame_from_image
#pragma weak fv_job_start
