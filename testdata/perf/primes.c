/* A workload with a known shape: a child sorts while the parent counts primes, and each stops to sleep now and then. */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { ROUNDS = 4, NUMBERS = 400000, ITEMS = 8000, PAUSE_US = 2000 };

static unsigned items[ITEMS];

static NOINLINE int is_prime(unsigned number)
{
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0)
            return 0;
    }
    return number > 1;
}

static NOINLINE unsigned count_primes(void)
{
    unsigned count = 0;
    for (unsigned number = 0; number < NUMBERS; number++)
        count += (unsigned)is_prime(number);
    return count;
}

static NOINLINE void insert_item(unsigned at, unsigned item)
{
    for (; at && items[at - 1] > item; at--)
        items[at] = items[at - 1];
    items[at] = item;
}

static NOINLINE unsigned sort_items(void)
{
    for (unsigned at = 0; at < ITEMS; at++)
        insert_item(at, at * 2654435761U);
    return items[ITEMS / 2];
}

int main(void)
{
    pid_t child = fork();
    if (!child)
        prctl(PR_SET_NAME, "sorter");
    unsigned result = 0;
    for (int round = 0; round < ROUNDS; round++) {
        result += child ? count_primes() : sort_items();
        usleep(PAUSE_US);
    }
    if (child)
        waitpid(child, NULL, 0);
    return printf("%u\n", result) < 0;
}
