/* Switching stacks. swapcontext makes a system call each time, so x86-64 has its own. */
#ifndef FV_STANDIN_FIBER_H
#define FV_STANDIN_FIBER_H

#include <cstddef>

#if defined(__x86_64__)

extern "C" void fv_standin_switch(void **save, void *resume);
asm(".pushsection .text\n"
    "fv_standin_switch:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
    "pop %rax; jmp *%rax\n"
    ".popsection");

struct Fiber {
    void *saved;

    /* `entry` must not return. */
    void prepare(char *stack, size_t bytes, void (*entry)())
    {
        void **top = reinterpret_cast<void **>(stack + bytes);
        top[-1] = nullptr;
        top[-2] = reinterpret_cast<void *>(entry);
        saved = top - 8; /* room for the six registers */
    }

    void switch_to(const Fiber &other)
    {
        fv_standin_switch(&saved, other.saved);
    }
};

#else

#include <ucontext.h>

struct Fiber {
    ucontext_t saved;

    void prepare(char *stack, size_t bytes, void (*entry)())
    {
        getcontext(&saved);
        saved.uc_stack.ss_sp = stack;
        saved.uc_stack.ss_size = bytes;
        makecontext(&saved, entry, 0);
    }

    void switch_to(const Fiber &other)
    {
        swapcontext(&saved, &other.saved);
    }
};

#endif
#endif
