// Spends its time in inlined code, a library, the C library and the vDSO.
// With "fork" it also forks and execs; with "signal" it works in a signal handler.
#include <csignal>
#include <cstring>
#include <ctime>
#include <sys/wait.h>
#include <unistd.h>

extern "C" unsigned library_spin(unsigned rounds);

volatile unsigned sink;

namespace shapes
{

__attribute__((always_inline)) inline void innermost(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        sink = sink * 31 + i;
}

template <typename T> struct Circle {
    __attribute__((always_inline)) void middle(T rounds) const
    {
        innermost(rounds);
        sink = sink + 1;
    }

    __attribute__((noinline)) void draw(T rounds) const
    {
        middle(rounds);
        sink = sink + 2;
    }
};

} // namespace shapes

static __attribute__((noinline)) void work()
{
    auto call_library = [](unsigned rounds) __attribute__((noinline))
    {
        sink = library_spin(rounds);
    };
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 8;) {
        shapes::Circle<unsigned>().draw(20000 + sink % 2);
        call_library(20000 + sink % 2);
        timespec now;
        for (int i = 0; i < 300; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "signal") == 0) {
        signal(SIGUSR1, [](int) {
            work();
            sink = 0;
        });
        raise(SIGUSR1);
        return 0;
    }
    bool is_child = argc > 1 && strcmp(argv[1], "fork") == 0 && fork() == 0;
    work();
    if (is_child)
        execl(argv[0], argv[0], nullptr);
    wait(nullptr);
}
