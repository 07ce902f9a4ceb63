/* What anneal.c and revise.c share: a cache of the generator's answers on which words are safe together. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "chance.h"

enum { NONE = -1, MOST_WORDS = 16, CACHE_BITS = 22 };

typedef struct {
    int (*ask)(const int *words, int count);
    const int64_t *owners; /* by word; word 0 stands for every public one */
} oracle;

typedef struct { int count, word[MOST_WORDS]; } words;

static uint64_t *answers; /* each is the hash of a set, with the answer in its lowest bit */

static void begin(uint64_t seed)
{
    random_state = seed;
    free(answers);
    answers = calloc((size_t)1 << CACHE_BITS, sizeof *answers);
}

static inline void include(words *set, int word)
{
    for (int k = 0; k < set->count; k++)
        if (set->word[k] == word) return;
    if (word > 0) set->word[set->count++] = word;
}

static int unsafe(const oracle *o, const words *set)
{
    int64_t owners = -1;
    uint64_t hash = 0;
    for (int k = 0; k < set->count; k++) owners &= o->owners[set->word[k]];
    if (owners || set->count < 2) return 0;
    for (int k = 0; k < set->count; k++) {
        const uint64_t x = set->word[k] * 0x9e3779b97f4a7c15u;
        hash += (x ^ x >> 29) * 0xbf58476d1ce4e5b9u ^ x >> 17;
    }
    uint64_t *answer = &answers[hash >> (64 - CACHE_BITS)];
    if ((*answer ^ hash) >> 1) *answer = (hash & ~(uint64_t)1) | !o->ask(set->word, set->count);
    return *answer & 1;
}

/* Whether any of the `others` is in the way of an instruction's `own` words. */
static inline int meet(const oracle *o, const int *own, int own_count, const int *others, int other_count)
{
    words set;
    set.count = 0;
    for (int k = 0; k < own_count; k++) include(&set, own[k]);
    const int alone = set.count;
    for (int k = 0; k < other_count && alone; k++) include(&set, others[k]);
    return set.count > alone && unsafe(o, &set);
}

#define LIST(...) (const int[]){__VA_ARGS__}, sizeof((const int[]){__VA_ARGS__}) / sizeof(int)
