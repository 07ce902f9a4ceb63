/* Bernstein's ChaCha with 8 rounds, on as many blocks at once as the target's vectors hold. The
   blocks stay interleaved word by word, which does a mask no harm. */
#include <stdint.h>
#include <string.h>

#ifdef __AVX2__
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
typedef uint32_t vector __attribute__((vector_size(4 * LANES)));

struct chacha {
    uint32_t key[8];
    uint64_t counter;
    size_t left;
    unsigned char spare[16 * sizeof(vector)];
};

#define MIX(a, b, d, bits) (x[a] += x[b], x[d] ^= x[a], x[d] = x[d] << (bits) | x[d] >> (32 - (bits)))
#define QUARTER(a, b, c, d) (MIX(a, b, d, 16), MIX(c, d, b, 12), MIX(a, b, d, 8), MIX(c, d, b, 7))

static void chacha_blocks(struct chacha *state, unsigned char *out)
{
    static const uint32_t sigma[4] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574};
    static const uint32_t lanes[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    const vector zero = {0};
    vector input[16], x[16], lane;
    memcpy(&lane, lanes, sizeof lane);
    _Pragma("GCC unroll 16") /* so that x lives in registers */
    for (int i = 0; i < 16; i++)
        x[i] = input[i] = zero + (i < 4 ? sigma[i] : i < 12 ? state->key[i - 4] : 0);
    x[12] = input[12] = lane + (uint32_t)state->counter; /* a multiple of LANES: no carry */
    x[13] = input[13] = zero + (uint32_t)(state->counter >> 32);
    state->counter += LANES;
    for (int round = 0; round < 8; round += 2) {
        QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
        QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
    }
    _Pragma("GCC unroll 16")
    for (int i = 0; i < 16; i++) {
        const vector sum = x[i] + input[i];
        memcpy(out + i * sizeof sum, &sum, sizeof sum);
    }
}

int harness_chacha8(void *opaque, unsigned char *out, size_t len)
{
    struct chacha *state = opaque;
    const size_t chunk = sizeof state->spare;
    while (len) {
        size_t part = len < state->left ? len : state->left;
        if (part) {
            memcpy(out, state->spare + chunk - state->left, part);
            state->left -= part;
        } else if (len >= chunk) {
            chacha_blocks(state, out);
            part = chunk;
        } else {
            chacha_blocks(state, state->spare);
            state->left = chunk;
        }
        out += part;
        len -= part;
    }
    return 0;
}
