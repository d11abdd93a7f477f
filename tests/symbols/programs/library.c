static __attribute__((noinline)) unsigned library_private(unsigned rounds)
{
    volatile unsigned value = 1;
    while (rounds--)
        value = value * 33 + rounds;
    return value;
}

unsigned library_spin(unsigned rounds)
{
    return library_private(rounds) + 1;
}
