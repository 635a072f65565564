/* Switching stacks. swapcontext makes a system call each time, so x86-64 has its own.
 * A fiber's `entry` must not return. */
#ifndef FV_STANDIN_FIBER_H
#define FV_STANDIN_FIBER_H

#include <stddef.h>

#if defined(__x86_64__)

typedef struct fiber {
    void *top;
} fiber;

void fiber_switch(fiber *from, const fiber *to);
__asm__(".pushsection .text\n"
        "fiber_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "pop %rax; jmp *%rax\n"
        ".popsection");

static inline void fiber_prepare(fiber *fresh, char *stack, size_t bytes, void (*entry)(void))
{
    void (**top)(void) = (void (**)(void))(stack + bytes);
    top[-1] = NULL;
    top[-2] = entry;
    fresh->top = (void *)(top - 8); /* room for the six registers */
}

#else

#include <ucontext.h>

typedef ucontext_t fiber;
#define fiber_switch swapcontext

static inline void fiber_prepare(fiber *fresh, char *stack, size_t bytes, void (*entry)(void))
{
    getcontext(fresh);
    fresh->uc_stack.ss_sp = stack;
    fresh->uc_stack.ss_size = bytes;
    makecontext(fresh, entry, 0);
}

#endif
#endif
