/* All of the C library that generated code may call, for images that have no other. */
#include <stddef.h>
#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) word;

/* Stores are volatile so that no compiler turns these loops into calls to themselves. */
void *memcpy(void *to, const void *from, size_t len)
{
    volatile unsigned char *out = to;
    const unsigned char *in = from;
    if (((uintptr_t)out | (uintptr_t)in) % sizeof(word) == 0)
        for (; len >= sizeof(word); len -= sizeof(word), out += sizeof(word), in += sizeof(word))
            *(volatile word *)out = *(const word *)in;
    while (len--)
        *out++ = *in++;
    return to;
}

void *memset(void *to, int value, size_t len)
{
    volatile unsigned char *out = to;
    if (value == 0 && (uintptr_t)out % sizeof(word) == 0)
        for (; len >= sizeof(word); len -= sizeof(word), out += sizeof(word))
            *(volatile word *)out = 0;
    while (len--)
        *out++ = (unsigned char)value;
    return to;
}

#ifdef __arm__
/* The names that Arm's run-time ABI gives them. Its memset takes the length before the value. */
#define AEABI(alignment)                                                                                \
    void __aeabi_memcpy##alignment(void *to, const void *from, size_t len) { memcpy(to, from, len); }   \
    void __aeabi_memset##alignment(void *to, size_t len, int value) { memset(to, value, len); }         \
    void __aeabi_memclr##alignment(void *to, size_t len) { memset(to, 0, len); }
AEABI()
AEABI(4)
AEABI(8)
#endif
