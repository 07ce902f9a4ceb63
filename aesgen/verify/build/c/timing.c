/* Times calls on a host, and supplies what they are timed with: two random sources, and OpenSSL. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef uintptr_t arg;

/* Arguments beyond those that a function declares are harmless in every host's ABI. */
typedef int (*function)(arg, arg, arg, arg, arg, arg, arg, arg, arg, arg, arg, arg);

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* The least time for one call, over a burst of `burst` nanoseconds. Calls are timed in groups
   that grow until the clock's own cost no longer matters. */
int harness_time(double *best, size_t burst, function call, const arg *a)
{
    double stop = now() + (double)burst, start, end;
    size_t group = 1;
    int result = 0;
    *best = 1e18;
    for (;;) {
        start = now();
        for (size_t i = 0; i < group; i++)
            result |= call(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
        end = now();
        if ((end - start) / (double)group < *best)
            *best = (end - start) / (double)group;
        if (end >= stop)
            return result;
        if (end - start < 10000)
            group *= 2;
    }
}

enum { POOL_BYTES = 8192 };

/* The cheapest source that there can be. Its masks repeat, which does not change the time. */
int harness_pool(void *pool, unsigned char *out, size_t len)
{
    for (; len > POOL_BYTES; len -= POOL_BYTES, out += POOL_BYTES)
        memcpy(out, pool, POOL_BYTES);
    memcpy(out, pool, len);
    return 0;
}

/* Bernstein's ChaCha with 8 rounds, on as many blocks at once as the target's vectors hold. The
   blocks stay interleaved word by word, which does a mask no harm. */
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

/* OpenSSL is loaded by name, so that its headers are not needed. */
static void *cipher;
static int (*update)(void *, unsigned char *, int *, const unsigned char *, int);

int harness_openssl_load(const char *name)
{
    static const unsigned char zeros[16];
    void *library, *(*new_context)(void), *(*aes_128_ctr)(void);
    int (*init)(void *, void *, void *, const unsigned char *, const unsigned char *);

    /* Read when the library loads: hiding AES-NI leaves its constant-time SSSE3 code. */
    setenv("OPENSSL_ia32cap", "~0x200000000000000:~0x0", 1);
    if (!(library = dlopen(name, RTLD_NOW | RTLD_LOCAL)))
        return -1;
    *(void **)&new_context = dlsym(library, "EVP_CIPHER_CTX_new");
    *(void **)&aes_128_ctr = dlsym(library, "EVP_aes_128_ctr");
    *(void **)&init = dlsym(library, "EVP_EncryptInit_ex");
    *(void **)&update = dlsym(library, "EVP_EncryptUpdate");
    if (!new_context || !aes_128_ctr || !init || !update || !(cipher = new_context()))
        return -1;
    return init(cipher, aes_128_ctr(), NULL, zeros, zeros) == 1 ? 0 : -1;
}

int harness_openssl_ctr(unsigned char *out, const unsigned char *in, size_t len)
{
    int written;
    return update(cipher, out, &written, in, (int)len) == 1 && (size_t)written == len ? 0 : -1;
}
