/*
 * Calls down a known chain, and then writes what perf would sample: its registers by perf's numbers, 64 bits each, and
 * its stack. It needs no C library, so clang can build it for any of the four machines.
 */
#define NOINLINE __attribute__((noinline))

#if defined __x86_64__
#define ENTRY ".cfi_undefined rip; mov %rsp, %rdi; call begin"
#define CAPTURE "mov %%rbx, 8(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0); lea 0(%%rip), %%rcx; mov %%rcx, 64(%0)"
#define SCRATCH "rcx"
#define SYSTEM_CALL(number, a, b, c) \
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory")
enum { SP = 7, WRITE = 1, EXIT = 60 };
#elif defined __i386__
#define ENTRY ".cfi_undefined eip; push %esp; call begin"
#define CAPTURE "mov %%ebx, 8(%0); mov %%ebp, 48(%0); mov %%esp, 56(%0); 1: movl $1b, 64(%0)"
#define SCRATCH "ecx"
#define SYSTEM_CALL(number, a, b, c) __asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c) : "memory")
enum { SP = 7, WRITE = 4, EXIT = 1 };
#elif defined __aarch64__
#define ENTRY ".cfi_undefined x30; mov x0, sp; bl begin"
#define CAPTURE "stp x29, x30, [%0, 232]; mov x9, sp; str x9, [%0, 248]; adr x9, .; str x9, [%0, 256]"
#define SCRATCH "x9"
#define SYSTEM_CALL(number, a, b, c)                                                                               \
    __asm__ volatile("mov x8, %0; mov x0, %1; mov x1, %2; mov x2, %3; svc 0" ::"r"(number), "r"(a), "r"(b), "r"(c) \
                     : "x0", "x1", "x2", "x8", "memory")
enum { SP = 31, WRITE = 64, EXIT = 93 };
#else
#define ENTRY ".cfi_undefined lr; mov r0, sp; bl begin"
#define CAPTURE                                                                                                        \
    "str r7, [%0, 56]; str r11, [%0, 88]; mov r3, sp; str r3, [%0, 104]; str lr, [%0, 112]; mov r3, pc; str r3, [%0, " \
    "120]"
#define SCRATCH "r3"
#define SYSTEM_CALL(number, a, b, c)                                                                             \
    __asm__ volatile("push {r7}; mov r0, %1; mov r1, %2; mov r2, %3; mov r7, %0; svc 0; pop {r7}" ::"r"(number), \
                     "r"(a), "r"(b), "r"(c)                                                                      \
                     : "r0", "r1", "r2", "memory")
enum { SP = 13, WRITE = 4, EXIT = 1 };

/* The exception tables refer to these, which are never called. */
char __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1;
#endif

__asm__(".text; .globl _start; .type _start, %function; _start: .cfi_startproc; " ENTRY "; .cfi_endproc;"
        ".size _start, . - _start");

static unsigned long long registers[33];
static char *stack_top;
volatile int one = 1;

static inline __attribute__((always_inline)) void call(long number, long a, long b, long c)
{
    SYSTEM_CALL(number, a, b, c);
}

NOINLINE void leaf(void)
{
#ifdef LEAF_HAS_FRAME
    one = __builtin_frame_address(0) != 0;
#endif
    __asm__ volatile(CAPTURE ::"r"(registers) : SCRATCH, "memory");
    call(WRITE, 1, (long)registers, sizeof registers);
    call(WRITE, 1, (long)registers[SP], (long)stack_top - (long)registers[SP]);
    if (one)
        call(EXIT, 0, 0, 0);
}

NOINLINE int large_frame(void)
{
    volatile char bytes[3000];
    bytes[one] = 1;
    leaf();
    return bytes[one];
}

NOINLINE double floating_point(double a)
{
    double kept = a * one, also_kept = a + one;
    return large_frame() * kept + also_kept;
}

NOINLINE int variable_frame(int size)
{
    volatile char bytes[size];
    bytes[0] = (char)floating_point(size);
    return bytes[0];
}

NOINLINE int recursive(int depth)
{
    int result = depth ? recursive(depth - 1) : variable_frame(100 * one);
    return one = result + depth;
}

void begin(char *top)
{
    stack_top = top;
    one = recursive(2 * one);
}
