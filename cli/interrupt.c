#include "interrupt.h"

#include "core/arith.h"
#include "core/clock.h"

#include <signal.h>
#include <stdbool.h>

/* `timeout` signals the program and then its whole group: that is one request, not two. */
#define SAME_REQUEST_SECONDS 0.5

/* A signal handler can reach nothing but statics. */
static atomic_bool interrupted;
static atomic_int caught_signal;
static atomic_llong caught_at_ms;

static void die_of(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number)
{
    const long long now_ms = (long long)(fv_seconds() * 1e3);
    long long first_ms = 0;
    if (atomic_compare_exchange_strong(&caught_at_ms, &first_ms, now_ms)) {
        caught_signal = number;
        interrupted = true;
    } else if ((double)(now_ms - first_ms) > SAME_REQUEST_SECONDS * 1e3) {
        die_of(number);
    }
}

const atomic_bool *cli_catch_interrupts(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    /* No SA_RESTART: opening a named pipe would go on waiting for its other end. */
    const struct sigaction action = {.sa_handler = on_signal};
    for (size_t i = 0; i < FV_COUNT_OF(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        const bool under_nohup = numbers[i] == SIGHUP && before.sa_handler == SIG_IGN;
        if (!under_nohup) sigaction(numbers[i], &action, NULL);
    }
    return &interrupted;
}

void cli_request_stop(void)
{
    interrupted = true;
}

void cli_die_if_interrupted(void)
{
    if (caught_signal) die_of(caught_signal);
}
