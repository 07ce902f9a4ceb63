/* The random numbers of an annealer. */

#include <math.h>
#include <stdint.h>

static uint64_t random_state;

static unsigned below(unsigned bound)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)((random_state >> 32) * bound >> 32);
}

/* The most by which a move may raise the price. */
static double tolerance(double temperature) { return -temperature * log((1 + below(1 << 30)) / (double)(1 << 30)); }
