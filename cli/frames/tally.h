/* Counts frames and finds, for the progress bar and the summary. For the main thread. */
#ifndef CLI_FRAMES_TALLY_H
#define CLI_FRAMES_TALLY_H

#include "device.h"
#include "frames/input.h"
#include "terminal.h"

typedef struct cli_noun {
    const char *one, *many;
} cli_noun;

/* Of one source, or of all. */
typedef struct cli_counts {
    uint64_t frames, skipped, found;
    uint64_t first;  /* the number of a source's first frame */
    char names[160]; /* of what a picture holds, if the job tells */
} cli_counts;

typedef struct cli_tally {
    cli_noun noun; /* what is found */
    cli_progress bar;
    cli_counts all;
    uint64_t earlier_frames; /* of the run that this one resumes */
    size_t pictures, videos; /* to be read */
    size_t videos_begun;
    double video_frames;     /* that those claim to have */
    uint64_t resumed_frames; /* of which so many were done before */
    bool endless;
} cli_tally;

cli_tally cli_tally_start(const cli_sources *sources, const char *label, cli_noun noun, bool quiet);
void cli_tally_leave_out(cli_tally *tally, const cli_source *source);

/* For a frame that is done again only to find the thread of a video. */
void cli_tally_redone(cli_tally *tally, uint64_t frame, uint64_t count);
void cli_tally_frame(cli_tally *tally, cli_counts *counts, const cli_input *input,
                     const cli_frame *frame, size_t found);

/* Lines such as "photo.jpg: 2 people" and "8 pictures, 21 people in 1.2 s on cpu (...)". */
cli_text cli_tally_source(const cli_tally *tally, const cli_source *source, cli_counts counts);
cli_text cli_tally_total(const cli_tally *tally, const cli_devices *devices);

#endif
