/* Never run: tests make up samples at its symbols. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((used)) int initialised[16] = {1};
__attribute__((used)) int zero_filled[100000];

static inline __attribute__((always_inline)) int inlined(int x)
{
    return zero_filled[x] * initialised[x];
}

static __attribute__((noinline)) int private_function(int x)
{
    return inlined(x);
}

__attribute__((noinline)) void never_returns(void)
{
    abort();
}

int main(int argc, char **argv)
{
    if (argc > 2)
        never_returns();
    puts(argv[0]);
    return private_function(argc);
}
