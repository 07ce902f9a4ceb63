/* Simulated annealing over the gates of an 8-bit S-box and their order; reshape.py drives it.
 *
 * The circuit is for unmasked vectors, where a product costs what an XOR does. A wire is known by its truth table, and
 * a step derives one wire in another way. The first pass trades gates against depth. The second also moves gates, and
 * prices each circuit on a rough model of an out-of-order x86, which only steers the search.
 */

#include <string.h>

#include "chance.h"

enum { XOR, AND, AND_NOT }; /* AND_NOT inverts its first operand */
enum { BITS = 8, WIRES = 192, MOST_GATES = 172, MOST_NEW = 3, HASH_BITS = 10 };

/* The processor. One of its 16 registers is left to a constant, and the latencies, in cycles, are those of Zen 5. */
enum { REGISTERS = 15, PIPES = 4, GATES_A_CYCLE = 5, WINDOW = 48, LATENCY = 2, RELOAD_LATENCY = 11 };

/* Prices, in gates. */
#define LEVEL_PRICE 4.0 /* in the first pass */
#define CYCLE_PRICE 1.5
#define MOVE_PRICE 0.3
#define STORE_PRICE 0.8
#define LOAD_PRICE 0.4
#define LIFETIME_PRICE 0.0005 /* for each live wire at each gate: a slope where the count of spills is flat */

typedef uint64_t table __attribute__((vector_size(32)));
typedef uint8_t wire; /* the inputs come first */
typedef struct { wire result, op, a, b; } gate;
typedef struct { int count; wire outputs[BITS]; gate gates[WIRES]; } circuit;

/* A search for another way to derive the result of a gate. */
typedef struct {
    gate old, maker[WIRES], added[MOST_NEW];
    wire usable[WIRES];
    uint8_t taken[WIRES], depends[WIRES]; /* by wire: whether it exists, and whether it needs the old gate */
    int usable_count, added_count;
} search;

static table tables[WIRES];

#define IS_ZERO(x) ({ const table z = (x); !(z[0] | z[1] | z[2] | z[3]); })
#define SAME(x, y) IS_ZERO((x) ^ (y))
#define HASH(x) ({ const table h = (x); (((h[0] * MIX + h[1]) * MIX + h[2]) * MIX + h[3]) * MIX >> (64 - HASH_BITS); })
#define MIX 0x9e3779b97f4a7c15u

static int later(int x, int y) { return x > y ? x : y; }

static void tabulate(gate g)
{
    const table a = tables[g.a], b = tables[g.b];
    tables[g.result] = g.op == XOR ? a ^ b : g.op == AND ? a & b : ~a & b;
}

/* Prices. */

/* The mean depth of the outputs. Operands that arrive together count a little more, which gives the plateaus a slope. */
static double levels(const circuit *c)
{
    float level[WIRES] = {0}, sum = 0;
    for (const gate *g = c->gates; g < c->gates + c->count; g++) {
        const float a = level[g->a], b = level[g->b], closeness = 1.5f - fabsf(a - b);
        level[g->result] = (a > b ? a : b) + 1 + (closeness > 0 ? 0.12f * closeness * closeness : 0);
    }
    for (int k = 0; k < BITS; k++) sum += level[c->outputs[k]];
    return sum / BITS;
}

static double price_of_shape(const circuit *c) { return c->count + LEVEL_PRICE * levels(c); }

typedef struct { int count; wire held[REGISTERS]; uint8_t place[WIRES], holds[WIRES]; } registers;

static void hold(registers *r, wire w)
{
    r->holds[w] = 1;
    r->held[r->place[w] = r->count++] = w;
}

static void release(registers *r, wire w)
{
    const wire last = r->held[--r->count];
    r->held[r->place[last] = r->place[w]] = last;
    r->holds[w] = 0;
}

/* Spills by Belady's rule, and marks the gates that read a or b from memory. An instruction overwrites an operand, so
 * it needs a move unless that operand dies. */
static double price_of_allocation(const circuit *c, uint8_t (*reloads)[2])
{
    enum { DEAD = 255 };
    uint8_t next_use[WIRES], after[WIRES][3];
    memset(next_use, DEAD, sizeof next_use);
    for (int k = 0; k < BITS; k++) next_use[c->outputs[k]] = c->count;
    for (int at = c->count; at--;) {
        const gate g = c->gates[at];
        memcpy(after[at], (uint8_t[]){next_use[g.a], next_use[g.b], next_use[g.result]}, 3);
        next_use[g.a] = next_use[g.b] = at;
    }
    registers r = {0};
    int moves = 0, stores = 0, loads = 0, lifetimes = 0;
    for (int k = 0; k < BITS; k++) hold(&r, k);
    for (int at = 0; at < c->count; at++) {
        const gate g = c->gates[at];
        next_use[g.a] = after[at][0], next_use[g.b] = after[at][1], next_use[g.result] = after[at][2];
        loads += (reloads[at][0] = !r.holds[g.a]) + (reloads[at][1] = !r.holds[g.b]);
        const int frees_a = r.holds[g.a] && next_use[g.a] == DEAD, frees_b = r.holds[g.b] && next_use[g.b] == DEAD;
        moves += !frees_a && !(frees_b && g.op != AND_NOT);
        if (frees_a) release(&r, g.a);
        if (frees_b) release(&r, g.b);
        if (r.count == REGISTERS) {
            wire latest = r.held[0];
            for (int k = 1; k < REGISTERS; k++)
                if (next_use[r.held[k]] > next_use[latest]) latest = r.held[k];
            release(&r, latest);
            stores++;
        }
        hold(&r, g.result);
        lifetimes += r.count + stores - loads;
    }
    for (int k = 0; k < BITS; k++) loads += 3 * !r.holds[c->outputs[k]]; /* the next step would wait for it */
    return MOVE_PRICE * moves + STORE_PRICE * stores + LOAD_PRICE * loads + LIFETIME_PRICE * lifetimes;
}

/* When the outputs are ready, on average, if the oldest gate that can start always does. */
static double cycles(const circuit *c, uint8_t (*reloads)[2])
{
    uint8_t busy[MOST_GATES * (LATENCY + RELOAD_LATENCY)] = {0};
    int ready[WIRES] = {0}, all_started[WIRES], latest = 0, sum = 0;
    for (int at = 0; at < c->count; at++) {
        const gate g = c->gates[at];
        int start = later(ready[g.a] + RELOAD_LATENCY * reloads[at][0], ready[g.b] + RELOAD_LATENCY * reloads[at][1]);
        start = later(start, later(at / GATES_A_CYCLE, at < WINDOW ? 0 : all_started[at - WINDOW]));
        while (busy[start] == PIPES) start++;
        busy[start]++;
        ready[g.result] = start + LATENCY;
        all_started[at] = latest = later(latest, start);
    }
    for (int k = 0; k < BITS; k++) sum += ready[c->outputs[k]];
    return (double)sum / BITS;
}

static double price_of_code(const circuit *c)
{
    uint8_t reloads[WIRES][2];
    const double allocation = price_of_allocation(c, reloads);
    return c->count + allocation + CYCLE_PRICE * (cycles(c, reloads) + LATENCY * levels(c));
}

/* Steps. No expression draws twice, as C leaves the order of the draws open. */

/* Moves one gate on or back, dragging along those that it cannot pass. */
static void move_gate(circuit *c)
{
    const int start = below(c->count), way = below(2) ? 1 : -1, distance = 1 + below(below(2) ? 6 : 30);
    uint8_t made[WIRES] = {0}, read[WIRES] = {0};
    gate moved[WIRES];
    int count = 0, to = start;
    for (int at = start; (at - start) * way <= distance && at >= 0 && at < c->count; at += way) {
        const gate g = c->gates[at];
        if (at == start || read[g.result] || made[g.a] || made[g.b])
            moved[count++] = g, made[g.result] = read[g.a] = read[g.b] = 1;
        else
            c->gates[to] = g, to += way;
    }
    for (int k = 0; k < count; k++, to += way) c->gates[to] = moved[k];
}

/* The old gate's operand, or one of theirs. */
static wire nearby(const search *s)
{
    wire w = s->old.result;
    for (int steps = 1 + below(3); steps-- && w >= BITS;) w = below(2) ? s->maker[w].a : s->maker[w].b;
    return w;
}

static wire any(const search *s) { return s->usable[below(s->usable_count)]; }

static wire add(search *s, gate g)
{
    for (g.result = BITS; s->taken[g.result];) g.result++;
    s->taken[g.result] = 1;
    tabulate(s->added[s->added_count++] = g);
    return s->usable[s->usable_count++] = g.result;
}

/* Each of the gates that are offered is as likely as any other to be left in `chosen`. */
typedef struct { gate chosen; int offers; } choice;

static void offer(choice *c, const search *s, wire op, wire a, wire b)
{
    const gate old = s->old;
    if (old.op == op && ((old.a == a && old.b == b) || (old.a == b && old.b == a))) return;
    if (!below(++c->offers)) c->chosen = (gate){old.result, op, a, b};
}

/* Sums that equal `wanted` in the rows that matter. */
static void offer_sums(choice *c, const search *s, const table *wanted, const table *matters)
{
    wire seen[1 << HASH_BITS] = {0}; /* 1 more than the wire */
    for (int k = 0; k < s->usable_count; k++) {
        const table a = tables[s->usable[k]] & *matters;
        const int b = seen[HASH(a ^ *wanted)] - 1;
        if (b >= 0 && SAME(tables[b] & *matters, a ^ *wanted)) offer(c, s, XOR, s->usable[k], b);
        seen[HASH(a)] = s->usable[k] + 1;
    }
}

static choice as_one_gate(const search *s, const table *wanted)
{
    choice c = {0};
    wire covering[WIRES], apart[WIRES];
    int covering_count = 0, apart_count = 0;
    offer_sums(&c, s, wanted, &(table){-1, -1, -1, -1});
    for (int k = 0; k < s->usable_count; k++) {
        const table common = tables[s->usable[k]] & *wanted;
        if (SAME(common, *wanted)) covering[covering_count++] = s->usable[k];
        else if (IS_ZERO(common)) apart[apart_count++] = s->usable[k];
    }
    for (int k = 0; k < covering_count; k++) {
        const wire b = covering[k];
        for (int j = 0; j < k; j++)
            if (SAME(tables[covering[j]] & tables[b], *wanted)) offer(&c, s, AND, covering[j], b);
        for (int j = 0; j < apart_count; j++)
            if (SAME(~tables[apart[j]] & tables[b], *wanted)) offer(&c, s, AND_NOT, apart[j], b);
    }
    return c;
}

static choice as_sum_with_gate(search *s, const table *wanted)
{
    const wire a = s->added_count && below(2) ? s->added[s->added_count - 1].result : below(2) ? nearby(s) : any(s);
    const table rest = *wanted ^ tables[a];
    choice c = IS_ZERO(rest) ? (choice){0} : as_one_gate(s, &rest);
    if (c.offers) c.chosen = (gate){s->old.result, XOR, a, add(s, c.chosen)};
    return c;
}

static choice as_product_with_sum(search *s, const table *wanted)
{
    choice factor = {0}, c = {0};
    for (int k = 0; k < s->usable_count; k++) {
        const wire a = s->usable[k];
        const int covers = SAME(tables[a] & *wanted, *wanted);
        if (covers || IS_ZERO(tables[a] & *wanted)) offer(&factor, s, covers ? AND : AND_NOT, a, a);
    }
    if (!factor.offers) return c;
    const gate g = factor.chosen;
    const int inverts_sum = g.op == AND && below(2);
    const table matters = g.op == AND ? tables[g.a] : ~tables[g.a], rows = inverts_sum ? *wanted ^ matters : *wanted;
    offer_sums(&c, s, &rows, &matters);
    if (!c.offers) return c;
    const wire sum = add(s, c.chosen);
    c.chosen = inverts_sum ? (gate){g.result, AND_NOT, sum, g.a} : (gate){g.result, g.op, g.a, sum};
    return c;
}

/* Puts the new gates in, as early as their operands allow, and drops whatever is then unused. */
static void splice(circuit *c, const search *s, int place, gate new)
{
    uint8_t needed[WIRES] = {0};
    needed[new.a] = needed[new.b] = 1;
    for (int k = s->added_count; k--;)
        if (needed[s->added[k].result]) needed[s->added[k].a] = needed[s->added[k].b] = 1;
    int last = place, count = 0;
    for (int at = place; at < c->count; at++)
        if (needed[c->gates[at].result]) last = at;
    gate all[WIRES];
    for (int at = 0; at <= last; at++)
        if (!s->depends[c->gates[at].result]) all[count++] = c->gates[at];
    for (int k = 0; k < s->added_count; k++) all[count++] = s->added[k];
    all[count++] = new;
    for (int at = place + 1; at < c->count; at++)
        if (at > last || s->depends[c->gates[at].result]) all[count++] = c->gates[at];

    memset(needed, 0, sizeof needed);
    for (int k = 0; k < BITS; k++) needed[c->outputs[k]] = 1;
    for (int at = count; at--;)
        if (needed[all[at].result]) needed[all[at].a] = needed[all[at].b] = 1;
    c->count = 0;
    for (int at = 0; at < count; at++)
        if (needed[all[at].result]) c->gates[c->count++] = all[at];
}

/* Whether another way was found. A few random gates nearby may open one. */
static int derive_again(circuit *c)
{
    const int place = below(c->count), horizon = below(4) ? place + 12 : c->count;
    search s = {.old = c->gates[place]};
    s.depends[s.old.result] = 1;
    for (int k = 0; k < BITS; k++) s.usable[s.usable_count++] = k;
    for (int at = 0; at < c->count; at++) {
        const gate g = c->gates[at];
        s.maker[g.result] = g, s.taken[g.result] = 1;
        s.depends[g.result] |= s.depends[g.a] | s.depends[g.b];
        if (!s.depends[g.result] && at < horizon) s.usable[s.usable_count++] = g.result;
    }
    for (int left = below(MOST_NEW); left--;) {
        const wire op = below(2) ? XOR : AND + below(2), a = nearby(&s), b = below(3) ? nearby(&s) : any(&s);
        if (a != b) add(&s, (gate){0, op, a, b});
    }
    const table *wanted = &tables[s.old.result];
    const int way = below(8);
    const choice found =
        way < 2 ? as_one_gate(&s, wanted) : way < 7 ? as_sum_with_gate(&s, wanted) : as_product_with_sum(&s, wanted);
    if (!found.offers) return 0;
    splice(c, &s, place, found.chosen);
    return c->count <= MOST_GATES;
}

static double anneal(circuit *best, double (*price)(const circuit *), int moves_gates, long steps, double hot, double cold)
{
    circuit current = *best;
    double least = price(best), now = least;
    for (long step = 0; step < steps; step++) {
        circuit trial = current;
        if (moves_gates && !below(3)) move_gate(&trial);
        else if (!derive_again(&trial)) continue;
        const double then = price(&trial);
        if (then > now + tolerance(hot + (cold - hot) * step / steps)) continue;
        current = trial, now = then;
        if (now < least) *best = current, least = now;
    }
    /* The walk has given the wires of the best circuit to others since. */
    for (int at = 0; at < best->count; at++) tabulate(best->gates[at]);
    return least;
}

double reshape(circuit *c, long steps, uint64_t seed)
{
    random_state = seed;
    for (int bit = 0; bit < BITS; bit++)
        for (int row = 0; row < 1 << BITS; row++) tables[bit][row / 64] |= (uint64_t)(row >> bit & 1) << row % 64;
    for (int at = 0; at < c->count; at++) tabulate(c->gates[at]);
    anneal(c, price_of_shape, 0, steps, 0.4, 0.15);
    return anneal(c, price_of_code, 1, steps, 0.5, 0.1);
}
