/* The `foveal` program: finds the command, runs it, and turns its result into an exit status. */
#include "claims.h"
#include "core/arith.h"
#include "flags.h"
#include "interrupt.h"
#include "media/kind.h"
#include "output.h"
#include "terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_FAILED = 1, EXIT_WRONG_CALL = 2 };

static const cli_command *const commands[] = {
    &cli_pose_command,      &cli_segment_command, &cli_orb_command,      &cli_match_command,
    &cli_calibrate_command, &cli_run_command,     &cli_inspect_command,  &cli_models_command,
    &cli_bench_command,     &cli_doctor_command,  &cli_openpose_command,
};

static void print_commands(FILE *to)
{
    fputs("Usage: foveal COMMAND [ARGUMENTS]\n\n"
          "Finds people, objects and ORB features in pictures and video, and runs trained vision\n"
          "networks, on any CPU or NVIDIA GPU.\n\nCommands:\n",
          to);
    for (size_t i = 0; i < FV_COUNT_OF(commands); i++)
        fprintf(to, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nTry:  foveal pose photo.jpg --draw people.jpg\n"
          "'foveal COMMAND --help' lists a command's flags; 'foveal --version' describes this "
          "build.\n",
          to);
}

static void print_version(void)
{
    const char *info = fv_build_info();
    printf("foveal %s\n%s%s", fv_version(), info, info[strlen(info) - 1] == '\n' ? "" : "\n");
}

static int refuse_command(const char *word)
{
    cli_guess guess = {.typed = word};
    for (size_t i = 0; i < FV_COUNT_OF(commands); i++) cli_guess_offer(&guess, commands[i]->name);
    if (word[0] == '-')
        cli_note("%s is not a command. The command comes first, then its flags.", word);
    else if (fv_extension_kind(word) != FV_MEDIA_OTHER)
        cli_note("The command comes first. To find people: foveal pose %s", word);
    else if (guess.best && !strchr(word, '.'))
        cli_note("There is no command '%s'. Did you mean 'foveal %s'?", word, guess.best);
    else
        cli_note("There is no command '%s'.", word);
    fputs("See 'foveal --help'.\n", stderr);
    return EXIT_WRONG_CALL;
}

static int run_command(int argc, char **argv)
{
    cli_call call = {.argc = argc, .argv = argv};
    for (size_t i = 0; i < FV_COUNT_OF(commands); i++)
        if (!strcmp(commands[i]->name, argv[0])) call.command = commands[i];
    if (!call.command) return refuse_command(argv[0]);

    fv_error err = {0};
    const fv_status status = call.command->run(&call, &err);
    cli_claims_free(&call);
    fv_region_free(&call.memory);
    if (status == FV_OK) return 0;
    if (status != FV_ERR_CANCELLED && err.message[0]) cli_note("%s", err.message);
    if (status == FV_ERR_ARGUMENT) fprintf(stderr, "See 'foveal %s --help'.\n", call.command->name);
    if (call.failure_status) return call.failure_status;
    return status == FV_ERR_ARGUMENT ? EXIT_WRONG_CALL : EXIT_FAILED;
}

static bool is_word(const char *argument, const char *word)
{
    return !strcmp(argument + fv_min((int64_t)strspn(argument, "-"), 2), word);
}

/* --mode tells the command that the flags are OpenPose's, and a later --mode overrules it. */
static int run_calibration_bin(int argc, char **argv)
{
    char **words = calloc((size_t)argc + 2, sizeof *words);
    if (!words) return EXIT_FAILED;
    words[0] = "calibrate";
    words[1] = "--mode=1";
    memcpy(words + 2, argv + 1, (size_t)(argc - 1) * sizeof *words);
    const int status = run_command(argc + 1, words);
    free(words);
    return status;
}

static int dispatch(int argc, char **argv)
{
    if (argc && !strcmp(basename(argv[0]), "openpose.bin")) {
        argv[0] = "openpose";
        return run_command(argc, argv);
    }
    if (argc && !strcmp(basename(argv[0]), "calibration.bin"))
        return run_calibration_bin(argc, argv);
    if (argc < 2) {
        print_commands(stderr);
        return EXIT_WRONG_CALL;
    }
    if (is_word(argv[1], "version")) {
        print_version();
        return 0;
    }
    if (!is_word(argv[1], "help") && strcmp(argv[1], "-h") != 0)
        return run_command(argc - 1, argv + 1);
    if (argc > 2) return run_command(2, (char *[]){argv[2], "--help", NULL});
    print_commands(stdout);
    return 0;
}

/* setlocale is never called, so numbers are read and written with a point in every locale. */
int main(int argc, char **argv)
{
    /* A closed pipe and a file size limit become errors that can be explained. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* Each of the driver's eight queues takes 15 ms to open and close, and a command fills few. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);

    int status = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == 0) {
        fv_error err;
        cli_fail_stdout(errno, &err);
        cli_note("%s", err.message);
        status = EXIT_FAILED;
    }
    cli_die_if_interrupted();
    return status;
}
