/* Lets the tree link before these exist. */
#pragma weak fv_program_create
#pragma weak fv_program_free
#pragma weak fv_program_infer
#pragma weak fv_run_begin
#pragma weak fv_run_feed
#pragma weak fv_run_fetch
#pragma weak fv_run_execute
#pragma weak fv_run_wait
#pragma weak fv_run_end
